//! Downloads from a model hub, into the cache that Hugging Face's other clients share.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use hf_hub::{
    HFClient, HFError, HFRepository, RepoTypeModel,
    progress::{DownloadEvent, ProgressEvent, ProgressHandler},
};

use crate::{Progress, Report};

pub struct Hub {
    repository: HFRepository<RepoTypeModel>,
    report: Report,
}

impl Hub {
    pub fn new(source: &str, report: Report) -> Result<Self> {
        let is_name = |part: &str| {
            part.starts_with(|first: char| first.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let Some((owner, name)) =
            source.split_once('/').filter(|(owner, name)| is_name(owner) && is_name(name))
        else {
            bail!("it is neither a folder nor a hub name such as Qwen/Qwen3-0.6B");
        };
        Ok(Self { repository: HFClient::new()?.model(owner, name), report })
    }

    pub async fn cached(&self, file: &str) -> Option<PathBuf> {
        self.repository.download_file().filename(file).local_files_only(true).send().await.ok()
    }

    pub async fn download(&self, file: &str) -> Result<PathBuf> {
        let offline = std::env::var("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        ensure!(
            !matches!(offline.as_str(), "1" | "on" | "yes" | "true"),
            "{file} has not been downloaded, and HF_HUB_OFFLINE is set"
        );
        loop {
            let relay = Relay { file: file.to_owned(), report: self.report.clone() };
            match self.repository.download_file().filename(file).progress(relay).send().await {
                // Another process is downloading the same file.
                Err(HFError::CacheLockTimeout { .. }) => {}
                result => return result.with_context(|| format!("downloading {file}")),
            }
        }
    }
}

/// Whether the hub answered 404.
pub fn is_missing(error: &anyhow::Error) -> bool {
    matches!(
        error.downcast_ref(),
        Some(HFError::EntryNotFound { .. } | HFError::RepoNotFound { .. } | HFError::RevisionNotFound { .. })
    )
}

/// Whether the hub answered 403 or 404, or the 401 that it gives for unknown and gated models.
pub fn is_refusal(error: &anyhow::Error) -> bool {
    is_missing(error)
        || matches!(error.downcast_ref(), Some(HFError::AuthRequired { .. } | HFError::Forbidden { .. }))
}

struct Relay {
    file: String,
    report: Report,
}

impl ProgressHandler for Relay {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        let counts = match event {
            DownloadEvent::Start { total_bytes, .. } => Some((0, *total_bytes)),
            DownloadEvent::Progress { files } => {
                files.last().map(|file| (file.bytes_completed, file.total_bytes))
            }
            DownloadEvent::AggregateProgress { bytes_completed, total_bytes, .. } => {
                Some((*bytes_completed, *total_bytes))
            }
            DownloadEvent::Complete => None,
        };
        if let Some((done, total)) = counts {
            (self.report)(Progress::Downloading { file: self.file.clone(), done, total });
        }
    }
}
