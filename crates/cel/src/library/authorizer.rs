//! `authorizer`. Only a live server has its answers, so these are checked and never run.

use super::signature::*;
use super::{Function, function, not_called};
use crate::Opaque;

const AUTHORIZER: Shape = Shape::Opaque(Opaque::Authorizer);
const PATH: Shape = Shape::Opaque(Opaque::PathCheck);
const GROUP: Shape = Shape::Opaque(Opaque::GroupCheck);
const RESOURCE: Shape = Shape::Opaque(Opaque::ResourceCheck);
const DECISION: Shape = Shape::Opaque(Opaque::Decision);
const NARROW: &[Signature] = &[method(&[RESOURCE, Str], RESOURCE)];

pub(super) const FUNCTIONS: &[Function] = &[
    function("path", &[method(&[AUTHORIZER, Str], PATH)], not_called),
    function("group", &[method(&[AUTHORIZER, Str], GROUP)], not_called),
    function(
        "serviceAccount",
        &[method(&[AUTHORIZER, Str, Str], AUTHORIZER)],
        not_called,
    ),
    function("resource", &[method(&[GROUP, Str], RESOURCE)], not_called),
    function("subresource", NARROW, not_called),
    function("namespace", NARROW, not_called),
    function("name", NARROW, not_called),
    function("fieldSelector", NARROW, not_called),
    function("labelSelector", NARROW, not_called),
    function(
        "check",
        &[
            method(&[PATH, Str], DECISION),
            method(&[RESOURCE, Str], DECISION),
        ],
        not_called,
    ),
    function("allowed", &[method(&[DECISION], Bool)], not_called),
    function("errored", &[method(&[DECISION], Bool)], not_called),
    function("reason", &[method(&[DECISION], Str)], not_called),
    function("error", &[method(&[DECISION], Str)], not_called),
];
