//! Lines up the work of a run: the chunks of large streams, and small files whole.

use super::ReadOptions;
use super::chunks::{Chunk, Chunks, Opened};
use super::document::Rules;
use super::entities::{Backlog, Replay};
use super::terms::Labels;
use crate::source::{Body, Format, Source, Stream, has_extension, split_extensions};
use crate::{Error, Resources, Result, Unit};
use std::iter;

/// A file up to this size is opened, decompressed and parsed by one worker, beside other files.
const SMALL_FILE: u64 = 256 << 10;
/// How many files may stay open so that their text can be read again.
const MAX_ORIGINS: usize = 100;

pub(super) enum Task<'a> {
    Chunk(Chunk),
    Whole(Opening<'a>),
    /// The name of a file that is not read.
    Ignored(String),
}

/// A stream that is yet to be opened.
pub(super) struct Opening<'a> {
    pub stream: Stream,
    pub rules: Rules,
    pub may_be_origin: bool,
    pub options: &'a ReadOptions,
    pub resources: &'a Resources,
}

pub(super) struct Tasks<'a> {
    /// Each with the place of its source.
    streams: Box<dyn Iterator<Item = (usize, Result<Stream>)> + Send + 'a>,
    /// Of the latest folder: its place, and its first file of RDF and of entities.
    folder: (usize, [Option<String>; 2]),
    current: Option<Chunks>,
    backlog: Option<Backlog<'a>>,
    replay: Option<Replay>,
    documents: u64,
    origins: usize,
    options: &'a ReadOptions,
    resources: &'a Resources,
}

impl<'a> Tasks<'a> {
    pub fn new(
        sources: &'a [Source],
        options: &'a ReadOptions,
        resources: &'a Resources,
    ) -> Result<Self> {
        let listings = sources.iter().map(|source| source.provider().list());
        let mut listings: Vec<_> = listings.collect::<Result<_>>()?;
        let mut size = listings.iter().map(|listing| listing.size).sum();
        // A lone download learns its size when it starts.
        if let [only] = &mut listings[..]
            && only.streams.size_hint() == (1, Some(1))
            && let Some(stream) = only.streams.next().transpose()?
        {
            size = stream.size;
            only.streams = Box::new(iter::once(Ok(stream)));
        }
        resources.progress.begin("reading", Unit::Bytes, size);
        Ok(Self {
            streams: Box::new(
                (listings.into_iter().enumerate())
                    .flat_map(|(source, listing)| iter::repeat(source).zip(listing.streams))
                    .fuse(),
            ),
            folder: Default::default(),
            current: None,
            backlog: None,
            replay: None,
            documents: options.first_document,
            origins: 0,
            options,
            resources,
        })
    }

    fn advance(&mut self) -> Result<Option<Task<'a>>> {
        let mut chunks = loop {
            if let Some(chunks) = self.current.take() {
                break chunks;
            }
            let Some((source, stream)) = self.streams.next() else {
                return self.next_entities();
            };
            let opening = match self.plan(stream?)? {
                Task::Whole(opening) => opening,
                task => return Ok(Some(task)),
            };
            let folder = opening.stream.optional.then_some(source);
            if is_small_file(&opening.stream) && !opening.rules.format.holds_entities() {
                self.check_unmixed(folder, &opening.stream.name, opening.rules.format)?;
                return Ok(Some(Task::Whole(opening)));
            }
            match Chunks::open(opening)? {
                Opened::Chunks(chunks) => {
                    let document = &chunks.document;
                    self.check_unmixed(folder, &document.name, document.rules.format)?;
                    self.origins += usize::from(document.is_origin);
                    break chunks;
                }
                Opened::Entities(document, supply, offset) => {
                    self.check_unmixed(folder, &document.name, document.rules.format)?;
                    self.origins += usize::from(document.is_origin);
                    let new = || Backlog::new(self.options, self.resources);
                    (self.backlog.get_or_insert_with(new)).hold(document, supply, offset)?;
                }
            }
        };
        let chunk = chunks.next_chunk()?;
        self.current = (!chunk.is_last).then_some(chunks);
        Ok(Some(Task::Chunk(chunk)))
    }

    /// JSON or a table beside a dump is mostly its metadata, and RDF beside entities their schema.
    /// Leaving out the wrong one would remove live data, so neither is guessed.
    fn check_unmixed(&mut self, folder: Option<usize>, name: &str, format: Format) -> Result<()> {
        let Some(folder) = folder else {
            return Ok(());
        };
        if self.folder.0 != folder {
            self.folder = (folder, Default::default());
        }
        self.folder.1[usize::from(format.holds_entities())].get_or_insert_with(|| name.into());
        match &self.folder.1 {
            [Some(rdf), Some(entities)] => Err(Error::Input(format!(
                "{entities} would be read as entities, but lies among RDF such as {rdf}. \
                 Name the files to read, with a pattern such as *.nt.gz, or move the others away"
            ))),
            _ => Ok(()),
        }
    }

    /// Entities come last, once all their ids are known.
    fn next_entities(&mut self) -> Result<Option<Task<'a>>> {
        if let Some(backlog) = self.backlog.take() {
            self.replay = Some(backlog.replay()?);
        }
        let chunk = self.replay.as_mut().map(Replay::next_chunk);
        Ok(chunk.transpose()?.flatten().map(Task::Chunk))
    }

    fn plan(&mut self, stream: Stream) -> Result<Task<'a>> {
        let options = self.options;
        // Much XML that lies beside ontologies is not RDF, and would still parse as some.
        let is_stray_xml = stream.optional && has_extension(&stream.name, "xml");
        let format = (stream.format.or(options.format))
            .or(split_extensions(&stream.name).0.filter(|_| !is_stray_xml))
            .or(stream.fallback_format);
        let Some(format) = format else {
            if stream.optional {
                self.resources.progress.advance(stream.size.unwrap_or(0));
                return Ok(Task::Ignored(stream.name));
            }
            return Err(Error::Usage(format!(
                "the name of {} does not give its format; add --format with one of {}",
                stream.name,
                Format::choices()
            )));
        };
        let rules = Rules {
            format,
            labels: Labels::new(self.documents, options.shared_blank_nodes),
            strict: options.strict,
            skip_invalid: options.skip_invalid,
        };
        self.documents += 1;
        Ok(Task::Whole(Opening {
            may_be_origin: self.origins < MAX_ORIGINS && !is_small_file(&stream),
            stream,
            rules,
            options,
            resources: self.resources,
        }))
    }
}

fn is_small_file(stream: &Stream) -> bool {
    matches!(stream.body, Body::File(_)) && stream.size.is_some_and(|size| size <= SMALL_FILE)
}

impl<'a> Iterator for Tasks<'a> {
    type Item = Result<Task<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let task = self.advance();
        if task.is_err() {
            self.streams = Box::new(iter::empty());
            (self.backlog, self.replay) = (None, None);
        }
        task.transpose()
    }
}
