//! The Dataset Register of the Dutch Digital Heritage Network (NDE).

use super::{AccessLevel, Dataset};
use crate::http::{self, Credentials, Method, Request, parse_url};
use crate::{Error, Result};
use serde_json::json;
use url::{Host, Url};

const REGISTER: &str = "https://datasetregister.netwerkdigitaalerfgoed.nl/api/datasets";
const RESOURCE_TYPES: &str = "<http://www.w3.org/ns/ldp#RDFSource>; rel=\"type\",\
                              <http://www.w3.org/ns/ldp#Resource>; rel=\"type\"";

impl Dataset {
    /// Asks the NDE Dataset Register, or another at the address given, to read this dataset's
    /// page. The dataset must be public. The register gets no token.
    pub fn submit_to_nde(&self, register: Option<&str>) -> Result<()> {
        let refused =
            |why: String| Error::Destination(format!("{self} was not submitted to NDE: {why}"));
        let page = self.page();
        if self.info()?.access_level != AccessLevel::Public {
            return Err(refused(format!(
                "it is not public. Make it so at {page}, and run again"
            )));
        }
        if register.is_none() && is_local(&parse_url(&page)?) {
            return Err(refused(format!("the register cannot reach {page}")));
        }
        let url = parse_url(register.unwrap_or(REGISTER))?;
        let client = http::Client::new(&url, Credentials::None, self.client().http_options())?;
        let request = Request::new(Method::POST, url)
            .header("accept", "text/turtle")
            .header("link", RESOURCE_TYPES)
            .body("application/ld+json", json!({"@id": page}).to_string());
        let Err(failure) = client.send(&request.repeatable()) else {
            return Ok(());
        };
        Err(refused(
            match failure.status().map(|status| status.as_u16()) {
                Some(400) => format!("its description is not valid. {failure}"),
                Some(403) => {
                    format!("the domain of {page} is not on the register's list; ask NDE to add it")
                }
                Some(406) => format!("the register found no description of a dataset at {page}"),
                _ => failure.to_string(),
            },
        ))
    }
}

fn is_local(page: &Url) -> bool {
    match page.host() {
        Some(Host::Domain(name)) => !name.contains('.'),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_private(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => true,
    }
}
