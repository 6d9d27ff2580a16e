//! Reads single tensors from safetensors files, without holding a whole file in memory.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use anyhow::{Context, Result, bail, ensure};
use safetensors::{Dtype, tensor::Metadata};

pub struct Tensors {
    shards: Vec<Shard>,
}

struct Shard {
    file: Mutex<File>,
    header: Metadata,
    data_start: u64,
}

impl Tensors {
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        let open = |path: &PathBuf| {
            Shard::open(path).with_context(|| format!("{} is not a whole safetensors file", path.display()))
        };
        Ok(Self { shards: paths.iter().map(open).collect::<Result<_>>()? })
    }

    /// A value from the header's free-form notes.
    pub fn note(&self, key: &str) -> Option<&str> {
        self.shards.iter().find_map(|shard| shard.header.metadata().as_ref()?.get(key)).map(String::as_str)
    }

    pub fn floats(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let (dtype, bytes) = self.read(name, shape)?;
        let halves = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair));
        Ok(match dtype {
            Dtype::F32 => bytes.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four)).collect(),
            Dtype::BF16 => halves.map(|bits| f32::from_bits(u32::from(bits) << 16)).collect(),
            Dtype::F16 => halves.map(|bits| rten_simd::f16::from_bits(bits).to_f32()).collect(),
            other => bail!("{name} is stored as {other:?}; only BF16, F16 and F32 weights are supported"),
        })
    }

    pub fn integers(&self, name: &str, shape: &[usize]) -> Result<Vec<i8>> {
        let (dtype, bytes) = self.read(name, shape)?;
        ensure!(dtype == Dtype::I8, "{name} is stored as {dtype:?}, not I8");
        Ok(bytes.into_iter().map(u8::cast_signed).collect())
    }

    fn read(&self, name: &str, shape: &[usize]) -> Result<(Dtype, Vec<u8>)> {
        let found = self.shards.iter().find_map(|shard| Some((shard, shard.header.info(name)?)));
        let (shard, info) = found.with_context(|| format!("the weights have no {name}"))?;
        ensure!(
            info.shape == shape,
            "{name} has the shape {:?}, but config.json implies {shape:?}",
            info.shape
        );
        let (start, end) = info.data_offsets;
        ensure!(start < end, "{name} is empty");
        let mut bytes = vec![0; end - start];
        let mut file = shard.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(shard.data_start + start as u64))?;
        file.read_exact(&mut bytes)?;
        Ok((info.dtype, bytes))
    }
}

impl Shard {
    fn open(path: &Path) -> Result<Self> {
        let mut file = File::open(path)?;
        let size = file.metadata()?.len();
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        ensure!(length < size.min(100_000_000), "its header is longer than it can be");
        let mut header = vec![0; length as usize];
        file.read_exact(&mut header)?;
        let header: Metadata = serde_json::from_slice(&header)?;
        let data_start = 8 + length;
        let expected = data_start.saturating_add(header.data_len() as u64);
        ensure!(size == expected, "it has {size} bytes, not {expected}");
        Ok(Self { file: Mutex::new(file), header, data_start })
    }
}
