//! Sorts any number of fixed-size records in bounded memory.
//!
//! Each thread fills its own [`Sorter`], which sorts cache-sized runs and merges them to disk when
//! its memory is full. [`Sorted`] joins the sorters, and any range of it can be read by a
//! [`Cursor`], so the final merge is parallel too.

mod cursor;
mod radix;
mod sorter;

pub(crate) use cursor::{Batches, Peeker};
pub(crate) use sorter::{Bounds, Sorted, Sorter};

/// Something to sort.
pub(crate) trait Record: bytemuck::Pod + Ord + Send + Sync {
    /// The leading part of the order: `a < b` implies `a.rank() <= b.rank()`.
    fn rank(&self) -> u64;
}

impl<const N: usize> Record for [u64; N]
where
    Self: bytemuck::Pod,
{
    #[inline]
    fn rank(&self) -> u64 {
        self[0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Resources;
    use crate::resources::Share;

    fn drain(mut cursor: impl Batches<[u64; 2]>) -> Vec<[u64; 2]> {
        let mut all = Vec::new();
        let mut batch = Vec::new();
        while cursor.next_batch(&mut batch).unwrap() {
            all.extend_from_slice(&batch);
        }
        all
    }

    #[test]
    fn agrees_with_the_standard_sort_for_every_distribution_and_memory() {
        let shapes: [fn(&mut fastrand::Rng, u64) -> u64; 5] = [
            |random, _| random.u64(..),
            |_, index| index,
            |_, index| u64::MAX - index,
            |random, _| random.u64(..3),
            |random, _| random.u64(..) >> random.u32(..64),
        ];
        let folder = tempfile::tempdir().unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        for (count, memory) in [(0, 1), (1, 1), (150_000, 1), (150_000, 1 << 30)] {
            for shape in shapes {
                let resources = Resources {
                    memory,
                    temp_dir: Some(folder.path().into()),
                    threads: 32.try_into().unwrap(),
                    ..Resources::default()
                };
                let mut expected: Vec<_> = (0..count)
                    .map(|index| [shape(&mut random, index), random.u64(..4)])
                    .collect();
                let mut sorters = [(); 2].map(|()| Sorter::new(&resources, Share::Fingerprints));
                for record in &expected {
                    sorters[random.usize(..2)].push(*record).unwrap();
                }
                let sorted = Sorted::join(&resources, sorters).unwrap();
                expected.sort_unstable();
                assert_eq!(drain(sorted.cursor()), expected);

                let ranges = sorted.split(5, |record| record).unwrap();
                let parts = ranges.iter().map(|range| sorted.range(range).unwrap());
                assert_eq!(parts.flat_map(drain).collect::<Vec<_>>(), expected);
            }
        }
    }
}
