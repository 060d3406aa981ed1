//! A file to download. It is read as it arrives, and taken up again after a cut.

use super::{Format, Listing, Provider, Stream};
use crate::http::{self, Client, Credentials, HttpOptions, Method, Request};
use crate::{Error, Result};
use std::{fmt, iter};
use url::{Position, Url};

pub(super) struct Web(pub Url, pub HttpOptions);

impl Provider for Web {
    fn list(&self) -> Result<Listing<'_>> {
        Ok(Listing::new(iter::once_with(|| self.open())))
    }
}

impl Web {
    fn open(&self) -> Result<Stream> {
        let rdf: Vec<_> = Format::media_types().collect();
        let reply = download(&self.0, &format!("{}, */*;q=0.1", rdf.join(", ")), &self.1)?;
        let fallback_format = reply
            .header("content-type")
            .and_then(Format::from_media_type);
        let size = (reply.header("content-length")).and_then(|length| length.parse().ok());
        // The query is left out, since it may hold a token and follows the extension.
        let address = &self.0[..Position::AfterPath];
        Ok(Stream {
            fallback_format,
            size,
            base: Some(address.to_owned()),
            ..Stream::new(address, reply)
        })
    }
}

/// Starts a download, without credentials.
pub(crate) fn download(url: &Url, accept: &str, options: &HttpOptions) -> Result<http::Stream> {
    let client = Client::new(url, Credentials::None, options)?;
    let request = Request::new(Method::GET, url.clone()).header("accept", accept);
    (client.open(&request.repeatable())).map_err(|failure| Error::Input(failure.to_string()))
}

impl fmt::Display for Web {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&http::shown(&self.0))
    }
}
