//! The cache of quantized weights: one file per model and precision, replaced whole when stale.

use std::{
    collections::HashMap,
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use rayon::prelude::*;
use safetensors::{Dtype, tensor::TensorView};

use super::{Files, tensors::Tensors};
use crate::{
    Progress, Report,
    network::{Matrix, Precision, tensor_shapes},
};

/// Raise this with any change to how weights are quantized or stored.
const FORMAT: u32 = 1;
const ORIGIN: &str = "origin";

pub struct Quantized(Tensors);

/// `ERRAND_CACHE`, or the platform's cache folder.
pub fn folder() -> Result<PathBuf> {
    let chosen = std::env::var_os("ERRAND_CACHE").filter(|path| !path.is_empty()).map(PathBuf::from);
    let root = chosen.or_else(|| Some(dirs::cache_dir()?.join("errand")));
    Ok(root.context("this user has no cache folder; set ERRAND_CACHE")?.join("models"))
}

impl Quantized {
    /// Opens the cached weights, quantizing them first if they are absent, damaged or stale.
    pub fn open(files: &Files, precision: Precision, folder: &Path, report: &Report) -> Result<Self> {
        let first = files.weights.first().context("the model has no weights")?.canonicalize()?;
        let name = blake3::hash(first.as_os_str().as_encoded_bytes()).to_hex();
        let path = folder.join(format!("{}-{}bit.safetensors", &name[..24], precision.bits()));
        let origin = origin(files, precision)?;
        let current = || {
            let tensors = Tensors::open(std::slice::from_ref(&path)).ok()?;
            (tensors.note(ORIGIN) == Some(&origin)).then_some(Self(tensors))
        };
        if let Some(cached) = current() {
            return Ok(cached);
        }

        report(Progress::Quantizing);
        let unwritable =
            || format!("cannot write to {}; set ERRAND_CACHE to another folder", folder.display());
        let _lock = lock(&path).with_context(unwritable)?;
        if let Some(cached) = current() {
            return Ok(cached);
        }
        write(&quantize(files, precision)?, &origin, &path).with_context(unwritable)?;
        current().with_context(|| format!("{} cannot be read back", path.display()))
    }

    pub fn vector(&self, name: &str, length: usize) -> Result<Vec<f32>> {
        self.0.floats(name, &[length])
    }

    pub fn matrix(&self, name: &str, rows: usize, width: usize) -> Result<Matrix> {
        let values = self.0.integers(name, &[rows, width])?;
        Ok(Matrix { values, scales: self.vector(&format!("{name}.scales"), rows)?, width })
    }
}

/// Changes whenever the quantized weights would.
fn origin(files: &Files, precision: Precision) -> Result<String> {
    let mut facts = format!("{FORMAT} {precision:?} {:?}", tensor_shapes(&files.config));
    for path in &files.weights {
        let file = fs::metadata(path)?;
        facts += &format!(" {:?} {} {:?}", path.canonicalize()?, file.len(), file.modified()?);
        // Copies and archives can keep a modification time, but not this one.
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            facts += &format!(" {}.{}", file.ctime(), file.ctime_nsec());
        }
    }
    Ok(blake3::hash(facts.as_bytes()).to_hex().to_string())
}

/// Waits until no other process is writing `path`. The lock ends with the file, or the process.
fn lock(path: &Path) -> Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let file = File::create(path.with_extension("lock"))?;
    file.lock()?;
    Ok(file)
}

struct Tensor {
    name: String,
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

impl Tensor {
    fn vector(name: String, values: &[f32]) -> Self {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        Self { name, dtype: Dtype::F32, shape: vec![values.len()], bytes }
    }
}

fn quantize(files: &Files, precision: Precision) -> Result<Vec<Tensor>> {
    let source = Tensors::open(&files.weights)?;
    let convert = |(name, shape): (String, Vec<usize>)| {
        let values = source.floats(&name, &shape)?;
        let [_, width] = shape[..] else { return Ok(vec![Tensor::vector(name, &values)]) };
        let matrix = Matrix::quantize(values, width, precision);
        let scales = Tensor::vector(format!("{name}.scales"), &matrix.scales);
        let bytes = matrix.values.into_iter().map(i8::cast_unsigned).collect();
        Ok(vec![scales, Tensor { name, dtype: Dtype::I8, shape, bytes }])
    };
    let tensors: Vec<_> = tensor_shapes(&files.config).into_par_iter().map(convert).collect::<Result<_>>()?;
    Ok(tensors.into_iter().flatten().collect())
}

fn write(tensors: &[Tensor], origin: &str, path: &Path) -> Result<()> {
    let views = tensors
        .iter()
        .map(|tensor| Ok((&tensor.name, TensorView::new(tensor.dtype, tensor.shape.clone(), &tensor.bytes)?)))
        .collect::<Result<Vec<_>>>()?;
    let notes = HashMap::from([(ORIGIN.to_owned(), origin.to_owned())]);
    let partial = path.with_extension("partial");
    safetensors::serialize_to_file(views, Some(notes), &partial)?;
    File::options().write(true).open(&partial)?.sync_all()?;
    Ok(fs::rename(partial, path)?)
}
