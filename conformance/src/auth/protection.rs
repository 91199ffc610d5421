//! How a protected mock and its authorization server differ from the plainest correct pair.

/// The plain pair names its metadata and a scope in the challenge, has OAuth metadata at the issuer's root, registers
/// public clients, and sends `iss`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Protection {
    pub variations: Vec<Variation>,
    /// The request at which something happens after the login.
    pub work: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Variation {
    // Where the metadata is. Each is at that one address.
    ResourceAtPath,
    ResourceAtRoot,
    ResourceOnlyInChallenge,
    OpenIdAtRoot,
    TenantOAuth,
    TenantOpenIdInserted,
    TenantOpenIdAppended,
    NoMetadata,
    // What is offered.
    ScopesOnlyInMetadata,
    NoScopes,
    SecretInHeader,
    SecretInBody,
    MetadataDocuments,
    NoRegistration,
    NoIss,
    // What happens at the client's work.
    NeedsMoreScope,
    NoScopeIsEnough,
    TokenExpires,
    IssuerChanges,
    Redirects,
    // What a client must refuse.
    WrongResource,
    WrongIssuerInMetadata,
    NoPkce,
    WrongState,
    MissingState,
    WrongIss,
    WrongIssUnannounced,
    IssWithSlash,
    MissingIss,
}

impl Protection {
    pub fn has(&self, variation: Variation) -> bool {
        self.variations.contains(&variation)
    }

    pub fn has_any(&self, variations: &[Variation]) -> bool {
        variations.iter().any(|variation| self.has(*variation))
    }
}

impl Variation {
    /// Those that share a run with it. They are all legal, and each run costs a start of the client.
    pub fn group(self) -> Vec<Self> {
        use Variation::*;
        let groups: [&[Self]; 4] = [
            &[ResourceAtPath, OpenIdAtRoot, ScopesOnlyInMetadata, SecretInHeader, NoIss, NeedsMoreScope],
            &[ResourceAtRoot, TenantOAuth, NoScopes, SecretInBody, IssuerChanges],
            // This one starts first, so its wait for the token to expire overlaps the others.
            &[ResourceOnlyInChallenge, TenantOpenIdInserted, TokenExpires],
            // A client with a metadata document does not register, so the refresh grant cannot be judged here.
            &[TenantOpenIdAppended, MetadataDocuments, NoScopeIsEnough],
        ];
        groups.into_iter().find(|group| group.contains(&self)).map_or_else(|| vec![self], <[Self]>::to_vec)
    }
}
