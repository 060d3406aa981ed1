//! Tells whether a graph has changed. TriplyDB has no revision numbers or checksums for that.

use super::{Dataset, GraphInfo};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};
use twox_hash::XxHash3_128;

const BLOCK: u64 = 1 << 20;

/// Everything that the server shows of a graph's age.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub graph: GraphInfo,
    /// When any graph of the dataset last changed.
    pub dataset_time: Option<String>,
}

impl Dataset {
    /// The stamps of its graphs, by IRI.
    pub(crate) fn stamps(&self) -> Result<BTreeMap<String, Stamp>> {
        // The time is read first, so that a write in between shows as a later change.
        let time = self.info()?.last_graphs_update_time;
        let stamp = |graph: GraphInfo| {
            let dataset_time = time.clone();
            (
                graph.graph_name.clone(),
                Stamp {
                    graph,
                    dataset_time,
                },
            )
        };
        Ok(self.graphs()?.into_iter().map(stamp).collect())
    }

    /// Whether the stamps alone show that the graph is as it was. SPARQL Update may swap one
    /// statement for another and move only the dataset's time.
    pub(crate) fn vouches(&self, now: &Stamp, then: &Stamp) -> bool {
        let dated = now.graph.uploaded_at.is_some() || now.graph.imported_at.is_some();
        let undisturbed = now.dataset_time.is_some() && now.dataset_time == then.dataset_time;
        now.graph == then.graph
            && (undisturbed || dated && !self.client().info().has_sparql_update())
    }

    /// A graph as N-Quads, in blocks of whole lines.
    pub(crate) fn download_blocks(&self, graph: &GraphInfo) -> Result<Blocks> {
        Ok(Blocks {
            name: format!("<{}> of {self}", graph.graph_name),
            text: BufReader::new(Box::new(self.download(graph)?)),
            sum: 0,
        })
    }

    pub(crate) fn content_digest(&self, graph: &GraphInfo) -> Result<u128> {
        let mut blocks = self.download_blocks(graph)?;
        blocks.try_for_each(|block| block.map(drop))?;
        Ok(blocks.digest())
    }
}

pub(crate) struct Blocks {
    name: String,
    text: BufReader<Box<dyn Read + Send>>,
    sum: u128,
}

impl Blocks {
    /// A digest of the lines so far, whatever their order.
    pub fn digest(&self) -> u128 {
        self.sum
    }

    fn read(&mut self) -> io::Result<Vec<u8>> {
        let mut block = Vec::with_capacity(BLOCK as usize + 4096);
        self.text.by_ref().take(BLOCK).read_to_end(&mut block)?;
        self.text.read_until(b'\n', &mut block)?;
        if block.last().is_some_and(|&last| last != b'\n') {
            block.push(b'\n');
        }
        let hashes = crate::statement::triple::lines(&block).map(XxHash3_128::oneshot);
        self.sum = hashes.fold(self.sum, u128::wrapping_add);
        Ok(block)
    }
}

impl Iterator for Blocks {
    type Item = Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        match self.read() {
            Ok(block) => (!block.is_empty()).then_some(Ok(block)),
            Err(error) => Some(Err(Error::Destination(format!(
                "cannot read {}: {error}",
                self.name
            )))),
        }
    }
}
