//! What every check declares of itself.

use crate::Revision;
use crate::catalogue::{self, Requirement};
use crate::revision::{Protocol, STREAMABLE, Transport};

#[derive(Clone, Copy)]
pub(crate) struct About {
    pub id: &'static str,
    pub on: &'static [Transport],
    /// What it does, for `upheld explain`.
    pub how: &'static str,
    /// It runs only when the user asks for it, so its failure fails the run at any level.
    pub is_opt_in: bool,
}

impl About {
    pub const fn new(id: &'static str, on: &'static [Transport], how: &'static str) -> Self {
        Self { id, on, how, is_opt_in: false }
    }

    pub const fn opt_in(self) -> Self {
        Self { is_opt_in: true, ..self }
    }

    /// Some programs name 2024-11-05 over the transport that came after it, whose rules then still hold.
    pub fn judged_as(self, protocol: Protocol) -> Protocol {
        let oldest = if self.on == STREAMABLE { Revision::V2025_03_26 } else { protocol.revision };
        Protocol { revision: protocol.revision.max(oldest), ..protocol }
    }

    /// The requirements that it judges for a subject of this protocol, in the catalogue's order.
    pub fn requirements(self, protocol: Protocol) -> impl Iterator<Item = &'static Requirement> {
        let holds =
            move |one: &&Requirement| self.on.contains(&protocol.transport) && one.holds(self.judged_as(protocol));
        catalogue::judged_by(self.id).iter().copied().filter(holds)
    }

    pub fn applies(self, protocol: Protocol) -> bool {
        self.requirements(protocol).next().is_some()
    }
}
