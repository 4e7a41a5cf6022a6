//! Keeps a FieldPolicy's author from seeing or doing, through holdfast, what they could not themselves.
//!
//! It is an admission policy that stays with the CRD, so it holds in every mode, and while holdfast
//! is down or gone. A policy that was stored then would otherwise be trusted later.

use serde_json::{Value, json};

use super::{GROUP, RESOURCE};

/// The server's cost limits allow two checks of rights in an expression, and 28 in a policy.
const MOST_RIGHTS: usize = 16;

/// A message can show any matched object, and a default can change it.
const VERB_ON_TARGETS: &str = "\
variables.entries.exists(e, has(e.default)) ? 'patch' :
variables.entries.exists(e, has(e.messageExpression) || has(e.noDefaultWarning)) ? 'get' : ''";

const TARGET_RIGHTS: &str = "\
dyn(variables.verb == '' ? [] :
  dyn(type(variables.spec.match) == list ? variables.spec.match : [variables.spec.match]).transformList(i, m,
    [variables.verb, string(m.?group.orValue('')), string(m.resource), '', string(size(variables.facts) + i)]))";

/// A right is a verb, a group, a resource, a namespace and a number. A map has no fixed order, so
/// the facts are numbered by name. The plural is made as `Gvk::conventional_resource` makes it.
const FACT_RIGHTS: &str = "\
dyn(variables.facts.transformList(name, f, [
  'list',
  f.apiVersion.contains('/') ? string(f.apiVersion.split('/')[0]) : '',
  has(f.resource) ? string(f.resource) : [string(f.kind).lowerAscii()].map(k,
    k == 'endpoints' ? k : k == 'nodemetrics' ? 'nodes' : k == 'podmetrics' ? 'pods' :
    k.matches('(s|x|z|ch|sh)$') ? k + 'es' : k.matches('(^|[^aeiou])y$') ? k.substring(0, size(k) - 1) + 'ies' : k + 's')[0],
  string(f[?'namespace'].orValue('')),
  string(size(variables.facts.filter(other, other < name)))]))";

/// The last good form is put in force unchecked, so it can only be a spec that passed here.
const ACCEPTED_IS_A_SPEC: &str = "\
[dyn(object).?status.?accepted.?spec].all(accepted, !accepted.hasValue() || accepted.value() == variables.spec ||
  oldObject != null && accepted == dyn(oldObject).?status.?accepted.?spec)";

const REFUSALS: &str = "\
dyn(variables.rights.transformMapEntry(i, r, {r[4]:
  (r[0] == 'list' ? 'spec.facts: ' : 'spec.match: with CEL for a message or a default, ') + 'its author must be allowed to ' +
  r[0] + ' ' + r[2] + (r[1] == '' ? '' : '.' + r[1]) + (r[3] == '' ? ' in the whole cluster' : ' in the namespace ' + r[3])}))";

pub fn spec() -> Value {
    let variables = [
        ("spec", "dyn(object).spec"),
        (
            "entries",
            "variables.spec.?fields.orValue([]) + variables.spec.?deleteRules.orValue([])",
        ),
        ("facts", "dyn(variables.spec.?facts.orValue({}))"),
        ("verb", VERB_ON_TARGETS),
        ("targetRights", TARGET_RIGHTS),
        ("factRights", FACT_RIGHTS),
        (
            "rights",
            "dyn(oldObject != null && dyn(oldObject).spec == variables.spec ? [] : variables.factRights + variables.targetRights)",
        ),
        (
            "isAdmin",
            "authorizer.group('*').resource('*').check('*').allowed()",
        ),
        ("refusals", REFUSALS),
    ];
    let limits = [
        json!({"expression": ACCEPTED_IS_A_SPEC, "message": "status.accepted.spec: must be the policy's spec, or stay as it is"}),
        json!({"expression": format!("size(variables.rights) <= {MOST_RIGHTS} || variables.isAdmin"), "reason": "Forbidden",
               "message": format!("spec: only a cluster administrator may write a policy whose facts and kinds need more than {MOST_RIGHTS} rights")}),
    ];
    let rights = (0..MOST_RIGHTS).map(|n| {
        let check = "authorizer.group(r[1]).resource(r[2]).namespace(r[3]).check(r[0]).allowed()";
        json!({"expression": format!("variables.rights.all(r, r[4] != '{n}' || {check})"),
               "messageExpression": format!("string(variables.refusals['{n}'])"), "reason": "Forbidden"})
    });
    json!({
        "failurePolicy": "Fail",
        "matchConstraints": {"resourceRules": [{
            "apiGroups": [GROUP], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"],
            "resources": [RESOURCE, format!("{RESOURCE}/status")]}]},
        "variables": variables.map(|(name, expression)| json!({"name": name, "expression": expression})),
        "validations": Vec::from_iter(limits.into_iter().chain(rights))})
}
