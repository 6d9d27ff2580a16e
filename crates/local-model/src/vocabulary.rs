//! Text to tokens and back. Control tokens come only from the chat template, never from text.

use std::collections::HashMap;

use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::{Context, Result, anyhow, ensure};
use llguidance::toktrie::{TokRxInfo, TokTrie, TokenizerEnv};
use tokenizers::{AddedToken, DecoderWrapper, Tokenizer};

use crate::files::Files;

/// A Unicode noncharacter. It breaks up control tokens in text while the text is in a template.
const BREAK: char = '\u{FDD0}';

pub struct Vocabulary {
    /// Set to read control tokens as plain text.
    tokenizer: Tokenizer,
    trie: TokTrie,
    controls: AhoCorasick,
    control_ids: Vec<u32>,
    control_starts: Vec<char>,
    stops: Vec<u32>,
}

impl Vocabulary {
    pub fn load(files: &Files) -> Result<Self> {
        let mut tokenizer = Tokenizer::from_file(&files.tokenizer).map_err(|error| anyhow!(error))?;
        tokenizer.with_padding(None).with_truncation(None).map_err(|error| anyhow!(error))?;
        // Qwen3 does not mark `<think>` or `<tool_call>` as special.
        let is_control = |token: &AddedToken| token.special || token.content.starts_with('<');
        let (control_ids, controls): (Vec<u32>, Vec<String>) =
            (tokenizer.get_added_tokens_decoder().into_iter())
                .filter(|(_, token)| is_control(token))
                .map(|(id, token)| (id, token.content))
                .unzip();
        let specials = controls.iter().map(|control| AddedToken::from(control, true));
        tokenizer.add_special_tokens(specials).map_err(|error| anyhow!(error))?;
        tokenizer.set_encode_special_tokens(true);

        let size = files.config.vocabulary;
        let mut spellings = spellings(&tokenizer, size)?;
        for (&id, control) in control_ids.iter().zip(&controls) {
            spellings[id as usize] = [&[TokTrie::SPECIAL_TOKEN_MARKER], control.as_bytes()].concat();
        }
        let named = special_token(files, "eos_token").and_then(|name| tokenizer.token_to_id(name));
        let stops: Vec<u32> = named.into_iter().chain(files.stop_tokens.iter().copied()).collect();
        let stop = *stops.iter().find(|&&id| (id as usize) < size).context("it names no eos_token")?;

        let mut control_starts: Vec<char> =
            controls.iter().filter_map(|control| control.chars().next()).collect();
        control_starts.sort_unstable();
        control_starts.dedup();
        Ok(Self {
            tokenizer,
            trie: TokTrie::from(&TokRxInfo::new(size as u32, stop), &spellings),
            controls: AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&controls)?,
            control_ids,
            control_starts,
            stops,
        })
    }

    /// Prepares text for a template, so that [`Self::encode_prompt`] finds no control token in it.
    pub fn protect(&self, text: &str) -> String {
        let mut protected = String::with_capacity(text.len());
        for character in text.chars() {
            protected.push(character);
            if self.control_starts.contains(&character) {
                protected.push(BREAK);
            }
        }
        protected
    }

    /// Encodes a rendered template.
    pub fn encode_prompt(&self, prompt: &str) -> Result<Vec<u32>> {
        let mut tokens = Vec::new();
        let mut done = 0;
        for control in self.controls.find_iter(prompt) {
            tokens.extend(self.encode(&prompt[done..control.start()].replace(BREAK, ""))?);
            tokens.push(self.control_ids[control.pattern()]);
            done = control.end();
        }
        tokens.extend(self.encode(&prompt[done..].replace(BREAK, ""))?);
        Ok(tokens)
    }

    fn encode(&self, text: &str) -> Result<Vec<u32>> {
        Ok(self.tokenizer.encode_fast(text, false).map_err(|error| anyhow!(error))?.get_ids().to_vec())
    }

    pub fn control(&self, name: &str) -> Option<u32> {
        self.tokenizer.token_to_id(name).filter(|id| self.control_ids.contains(id))
    }

    pub fn is_stop(&self, token: u32) -> bool {
        self.stops.contains(&token)
    }

    /// Empty for a control token.
    pub fn text(&self, token: u32) -> &[u8] {
        if self.trie.is_special_token(token) { &[] } else { self.trie.token(token) }
    }
}

impl TokenizerEnv for Vocabulary {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    /// Spells exactly these bytes, even where the tokenizer would add a space or normalize them.
    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<u32> {
        let usual = str::from_utf8(bytes).ok().and_then(|text| self.encode(text).ok());
        let exact = usual.filter(|tokens| tokens.iter().flat_map(|&token| self.text(token)).eq(bytes));
        exact.unwrap_or_else(|| self.trie.greedy_tokenize(bytes))
    }
}

/// The text of `bos_token` or the like, which is stated bare or as an object.
pub fn special_token<'a>(files: &'a Files, name: &str) -> Option<&'a str> {
    let stated = &files.tokenizer_config[name];
    stated.as_str().or(stated["content"].as_str())
}

/// The bytes of each token. Ids that the tokenizer does not use stay empty.
fn spellings(tokenizer: &Tokenizer, size: usize) -> Result<Vec<Vec<u8>>> {
    let alphabet = tokenizer.get_decoder().is_some_and(is_byte_level).then(byte_alphabet);
    let mut spellings = vec![Vec::new(); size];
    for (piece, id) in tokenizer.get_vocab(true) {
        ensure!((id as usize) < size, "it has token {id}, but the model has only {size}");
        let bytes = match &alphabet {
            Some(alphabet) => piece.chars().map(|letter| alphabet.get(&letter).copied()).collect(),
            None => Some(sentence_piece(&piece)),
        };
        spellings[id as usize] = bytes.unwrap_or_else(|| piece.into_bytes());
    }
    Ok(spellings)
}

fn is_byte_level(decoder: &DecoderWrapper) -> bool {
    match decoder {
        DecoderWrapper::Sequence(all) => all.get_decoders().iter().any(is_byte_level),
        one => matches!(one, DecoderWrapper::ByteLevel(_)),
    }
}

/// Byte-level tokenizers write visible bytes as themselves, and number the others from U+0100.
fn byte_alphabet() -> HashMap<char, u8> {
    let (visible, others): (Vec<u8>, Vec<u8>) =
        (0..=u8::MAX).partition(|byte| matches!(byte, b'!'..=b'~' | 0xA1..=0xAC | 0xAE..=0xFF));
    visible.into_iter().map(|byte| (char::from(byte), byte)).chain(('\u{100}'..).zip(others)).collect()
}

/// SentencePiece writes a space as `▁`, and a lone byte as `<0x0A>`.
fn sentence_piece(piece: &str) -> Vec<u8> {
    let digits = piece.strip_prefix("<0x").and_then(|rest| rest.strip_suffix('>'));
    match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
        Some(byte) => vec![byte],
        None => piece.replace('▁', " ").into_bytes(),
    }
}
