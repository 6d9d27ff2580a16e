//! Keeps the targets and their first inputs working.
#![allow(clippy::unwrap_used, reason = "tests")]

use std::{fs, path::Path};

#[test]
fn every_target_takes_its_seeds() {
    for (name, target) in errand_fuzz::TARGETS {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(name);
        let seeds: Vec<_> =
            fs::read_dir(folder).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap()).collect();
        assert!(!seeds.is_empty(), "{name}");
        for seed in seeds {
            if ["liquid-parse", "liquid-render"].contains(&name) {
                errand_liquid::Template::parse(str::from_utf8(&seed).unwrap()).unwrap();
            }
            target(&seed);
        }
    }
}
