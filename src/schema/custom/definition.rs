//! Validation of a CRD itself.

use serde_json::Value;

use crate::schema::edit::Read;
use crate::schema::fault::Fault;
use crate::schema::place::Place;

pub fn validate_definition(crd: &Value, faults: &mut Vec<Fault>) {
    let (name, spec) = (&crd["metadata"]["name"], &crd["spec"]);
    if name.text()
        != format!(
            "{}.{}",
            spec["names"]["plural"].text(),
            spec["group"].text()
        )
    {
        let detail = r#"must be spec.names.plural+"."+spec.group"#;
        faults.push(Fault::invalid(
            &Place::Root.field("metadata").field("name"),
            name,
            detail,
        ));
    }
}
