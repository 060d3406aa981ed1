//! A mapping that survives its file being cut short.
//!
//! Touching a mapped page that the file no longer has raises SIGBUS. The handler here puts zeros
//! in its place and marks the window as torn, so that the run ends with an ordinary error.
#![allow(unsafe_code)]

use libc::{c_int, c_void, siginfo_t};
use memmap2::{Mmap, MmapOptions};
use std::fs::File;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::{io, mem, ptr};

/// A mapped range of a file.
pub(crate) struct Window {
    map: Mmap,
    slot: &'static Slot,
}

/// The addresses of a live window, where the handler can find them without a lock.
struct Slot {
    /// Zero while the slot is free.
    start: AtomicUsize,
    /// Set after `start`, and cleared before it.
    end: AtomicUsize,
    torn: AtomicBool,
}

/// A run holds at most one window for each thread, and one more.
static SLOTS: [Slot; 4096] = [const {
    Slot {
        start: AtomicUsize::new(0),
        end: AtomicUsize::new(0),
        torn: AtomicBool::new(false),
    }
}; _];

/// The page size, and the action that SIGBUS had before.
static INSTALLED: OnceLock<(usize, libc::sigaction)> = OnceLock::new();

impl Window {
    pub(super) fn map(file: &File, offset: u64, len: usize) -> io::Result<Self> {
        INSTALLED.get_or_init(install);
        // SAFETY: another process may change the bytes under us. They are only read, always with
        // bounds checks, and whatever was made of them is discarded once the change is seen.
        let map = unsafe { MmapOptions::new().offset(offset).len(len).map(file)? };
        let start = map.as_ptr().addr();
        let claim = |slot: &&Slot| (slot.start.compare_exchange(0, start, SeqCst, SeqCst)).is_ok();
        let slot = (SLOTS.iter().find(claim))
            .ok_or_else(|| io::Error::other("too many files are mapped at once"))?;
        slot.torn.store(false, SeqCst);
        slot.end.store(start + len, SeqCst);
        Ok(Self { map, slot })
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.map
    }

    pub(super) fn is_torn(&self) -> bool {
        self.slot.torn.load(SeqCst)
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.slot.end.store(0, SeqCst);
        self.slot.start.store(0, SeqCst);
    }
}

impl Slot {
    fn covers(&self, address: usize) -> bool {
        // `start` is read twice, in case the slot changes hands in between.
        let start = self.start.load(SeqCst);
        let range = start..self.end.load(SeqCst);
        start != 0 && range.contains(&address) && self.start.load(SeqCst) == start
    }
}

fn install() -> (usize, libc::sigaction) {
    // SAFETY: zeros are a valid `sigaction`, and the handler has the signature of SA_SIGINFO.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, _) = (mem::zeroed(), mem::zeroed());
        action.sa_sigaction = on_bus_error as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &action, &mut previous);
        (libc::sysconf(libc::_SC_PAGESIZE) as usize, previous)
    }
}

extern "C" fn on_bus_error(signal: c_int, info: *mut siginfo_t, _context: *mut c_void) {
    let Some((page_size, previous)) = INSTALLED.get() else {
        return;
    };
    // SAFETY: the kernel passes a valid `siginfo_t`.
    let address = unsafe { (*info).si_addr() };
    if let Some(slot) = SLOTS.iter().find(|slot| slot.covers(address.addr())) {
        slot.torn.store(true, SeqCst);
        let page = address.map_addr(|address| address & !(page_size - 1));
        let len = slot.end.load(SeqCst) - page.addr();
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
        // SAFETY: the pages belong to a window that the faulting thread keeps alive.
        if unsafe { libc::mmap(page, len, libc::PROT_READ, flags, -1, 0) } != libc::MAP_FAILED {
            return;
        }
    }
    // SAFETY: `previous` came from the kernel. The access is repeated on return, and meets it.
    unsafe { libc::sigaction(signal, previous, ptr::null_mut()) };
}
