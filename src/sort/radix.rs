//! The in-cache sort. Fingerprints are uniform, so one counting pass nearly finishes the job.

use super::Record;

/// Up to this many records, moving them one by one beats another counting pass.
const INSERTION_LIMIT: usize = 24;
const MOST_BUCKET_BITS: u32 = 16;

/// Writes the records of all `parts`, sorted, to `out`, which has their total length.
pub(super) fn sort_into<R: Record>(parts: &[&[R]], out: &mut [R]) {
    let (mut lowest, mut highest) = (u64::MAX, 0);
    for part in parts {
        for record in *part {
            lowest = lowest.min(record.rank());
            highest = highest.max(record.rank());
        }
    }
    if out.is_empty() {
        return;
    }
    let bits = (out.len().ilog2() + 2).min(MOST_BUCKET_BITS);
    let shift = (u64::BITS - (highest - lowest).leading_zeros()).saturating_sub(bits);
    let bucket = |record: &R| ((record.rank() - lowest) >> shift) as usize;

    let mut next = vec![0_u32; ((highest - lowest) >> shift) as usize + 1];
    for part in parts {
        for record in *part {
            next[bucket(record)] += 1;
        }
    }
    let mut crowded = Vec::new();
    let mut start = 0;
    for slot in &mut next {
        let count = std::mem::replace(slot, start);
        if count as usize > INSERTION_LIMIT {
            crowded.push(start as usize..(start + count) as usize);
        }
        start += count;
    }
    for part in parts {
        for record in *part {
            let slot = &mut next[bucket(record)];
            out[*slot as usize] = *record;
            *slot += 1;
        }
    }

    for range in crowded {
        let bucket = &mut out[range];
        if shift == 0 {
            bucket.sort_unstable();
        } else {
            let unsorted = bucket.to_vec();
            sort_into(&[&unsorted], bucket);
        }
    }
    insertion_sort(out);
}

fn insertion_sort<R: Record>(records: &mut [R]) {
    for index in 1..records.len() {
        let record = records[index];
        let mut hole = index;
        while hole > 0 && precedes(&record, &records[hole - 1]) {
            records[hole] = records[hole - 1];
            hole -= 1;
        }
        if hole != index {
            records[hole] = record;
        }
    }
}

#[inline]
fn precedes<R: Record>(a: &R, b: &R) -> bool {
    if a.rank() == b.rank() {
        a < b
    } else {
        a.rank() < b.rank()
    }
}
