//! Which code a program, or one of its commands, can run.

use super::{FrameId, Graph, ObjectId, Site, Target};

/// A set of frames.
#[derive(Clone)]
pub struct Frames(Vec<bool>);

impl Frames {
    pub fn has(&self, site: Site) -> bool {
        self.has_frame(site.frame)
    }

    pub(super) fn has_frame(&self, frame: FrameId) -> bool {
        self.0.get(frame as usize).is_some_and(|is_in| *is_in)
    }

    pub(crate) fn without(mut self, other: &Self) -> Self {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= !other);
        self
    }
}

/// What each frame starts, and whether only if its file is the one that is started.
pub(crate) struct Starts(Vec<Vec<(FrameId, bool)>>);

impl Starts {
    /// All that `roots` lead to, without entering `blocked`. `entry` is the frame of the file that is started.
    pub fn from(&self, roots: &[FrameId], entry: &[FrameId], blocked: &[FrameId]) -> Frames {
        let mut seen = vec![false; self.0.len()];
        blocked.iter().for_each(|frame| seen[*frame as usize] = true);
        let mut work = roots.to_vec();
        while let Some(frame) = work.pop() {
            if !std::mem::replace(&mut seen[frame as usize], true) {
                let started =
                    self.0[frame as usize].iter().filter(|(_, main_only)| !main_only || entry.contains(&frame));
                work.extend(started.map(|(next, _)| *next));
            }
        }
        blocked.iter().for_each(|frame| seen[*frame as usize] = false);
        Frames(seen)
    }
}

impl Graph<'_> {
    pub(crate) fn starts(&self) -> Starts {
        let mut all = vec![Vec::new(); self.frames.all.len()];
        for &(site, frame) in &self.frames.started {
            all[site.frame as usize].push((frame, self.is_main_only(site)));
        }
        Starts(all)
    }

    pub(crate) fn is_main_only(&self, site: Site) -> bool {
        self.frames.all[site.frame as usize].function == 0
            && self.unit(site).code.main_only.iter().any(|guard| guard.contains(site.span))
    }

    pub(crate) fn frames_of_module(&self, module: usize) -> &[FrameId] {
        &self.frames.of_module[module]
    }

    pub(crate) fn frames_of_function(&self, function: ObjectId) -> &[FrameId] {
        self.frames.of_function.get(&function).map_or(&[], Vec::as_slice)
    }

    /// The frames that code which is not read may start at any time.
    pub(crate) fn floating(&self) -> &[FrameId] {
        &self.frames.floating
    }

    /// Whether `site` is in a function with parameters that nothing was seen to call.
    pub fn is_presumed(&self, site: Site) -> bool {
        let outermost = self.callers(site).last().unwrap_or(site);
        !self.frames.all[outermost.frame as usize].is_called && !self.function_at(outermost).params.is_empty()
    }

    /// For each module, whether `entries` import it, directly or not.
    pub fn imported_by(&self, entries: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let (mut seen, mut work) = (vec![false; self.modules.len()], Vec::from_iter(entries));
        while let Some(module) = work.pop() {
            if !std::mem::replace(&mut seen[module], true) {
                let targets = self.frames.of_module[module].iter().flat_map(|unit| &self.units[*unit as usize].targets);
                work.extend(targets.filter_map(|it| if let Target::Module(next) = it { Some(*next) } else { None }));
            }
        }
        seen
    }
}
