use super::registry;
use crate::{Certainty, Change, drift, reconcile};

fn drifts(declared: &str, found: &str) -> Vec<String> {
    let worded = |it: &crate::Drift| match &it.change {
        Change::Added => format!("+{}", it.name),
        Change::Removed => format!("-{}", it.name),
        Change::Differs { field, .. } => format!("{} {field}", it.name),
    };
    drift(&registry(declared), &registry(found)).iter().map(worded).collect()
}

#[test]
fn drift_is_found_in_both_directions_and_in_descriptions() {
    let declared = "flag.a = {}\nflag.n = { value = 'N', default = '1' }\nenv.OLD = {}\nsetting.s.type = 'integer'";
    let found = "flag.b = {}\nflag.n = { value = 'COUNT', default = '2' }\nenv.NEW = {}\nsetting.s.type = 'string'";
    assert_eq!(drifts(declared, found), ["---a", "--n default", "+--b", "s type", "-OLD", "+NEW"]);
    assert_eq!(drifts("flag.a = {}", "flag.a.value = 'N'"), ["--a value"]);
    assert_eq!(drifts("setting.s.flag = '--s'", "setting.s = {}"), ["---s"]);
}

#[test]
fn a_field_that_is_left_out_drifts_only_where_others_have_it() {
    let found = "flag.a = { about = 'A.', short = 'a' }\nflag.b = { about = 'B.', short = 'b' }";
    assert_eq!(drifts("flag.a.about = 'A'\nflag.b = {}", found), [""; 0]);
    assert_eq!(drifts("flag.a.about = 'A.'\nflag.b = { about = 'B.', short = 'b' }", found), ["--a short"]);
}

#[test]
fn two_ways_to_say_one_thing_do_not_drift() {
    for (declared, found) in [
        ("flag.a = { about = 'Mine.', value = 'N', default = '4', try = ['1'], since = '1.0' }", "flag.a.value = 'N'"),
        (
            "command.c = {}\nsetting.w = { flag = '--w', env = 'W' }",
            "command.c.flag.w.value = 'N'\nsetting.w = {}\nenv.W = {}",
        ),
        ("flag.v.global = true\ncommand.c = {}", "command.c.flag.v = {}"),
        ("env.'APP_*' = {}", "env.APP_A = {}"),
        ("env.APP_A = {}", "env.'APP_*' = {}"),
        ("setting.out.type = 'table'", "setting.'out.width' = {}"),
        ("command.'remote add' = {}", "command.remote = {}\ncommand.'remote add' = {}"),
        ("argument.OUT_DIR = {}", "argument.out-dir = {}"),
        ("route.'GET /a/{id}' = {}", "route.'GET /a/:key' = {}"),
    ] {
        assert_eq!(drifts(declared, found), [""; 0], "{declared}");
    }
}

const DETAILED: &str = "program = { name = 'p', about = 'P.', command-required = true, examples = 'p c' }
    command.c.about = 'C.'
    command.c.long-about = 'C, at length.'
    flag.a = { about = 'A.', heading = 'Input', value = 'V', completes = 'path' }
    argument.one = { about = 'One.', repeatable = true, value-name = 'ONE' }
    command.c.argument.two = { about = 'Two.', repeatable = true }
    setting.s = { type = 'array', nullable = true, schema.items.type = 'string' }";

#[test]
fn a_registry_without_details_does_not_drift_and_gets_them_once_it_generates_pages() {
    let plain = "program = { name = 'p', about = 'P.' }\ncommand.c.about = 'C.'\nflag.a = { about = 'A.', value = 'V' }
        argument.one.about = 'One.'\ncommand.c.argument.two = { about = 'Two.', repeatable = true }\nsetting.s.type = 'array'\n";
    assert_eq!(drifts(plain, DETAILED), [""; 0]);
    let synced = |text: &str| reconcile(text, &registry(DETAILED), &|_| Certainty::Certain).unwrap().text;
    assert_eq!(synced(plain), plain);
    let generate = "\ngenerate.man = 'man'\n";
    assert_eq!(registry(&synced(&format!("{plain}{generate}"))), registry(&format!("{DETAILED}{generate}")));
}

#[test]
fn a_detail_that_is_stated_drifts_unless_it_only_adds_to_the_source() {
    let both =
        |field: &str, ours: &str, theirs: &str| drifts(&format!("{field} = {ours}"), &format!("{field} = {theirs}"));
    assert_eq!(both("flag.a.long-about", "'Old.'", "'New.'"), ["--a long-about"]);
    assert_eq!(both("flag.a.long-about", "'Keeps a, b and c only.'", "'Keeps … and … only.'"), [""; 0]);
    assert_eq!(both("flag.a.long-about", "'Keeps a, b only.'", "'Drops … only.'"), ["--a long-about"]);
    assert_eq!(both("setting.s.minimum", "1", "0"), [""; 0]);
    assert_eq!(both("setting.s.minimum", "-1", "0"), ["s minimum"]);
    assert_eq!(
        both("setting.s.schema", "{ items.type = 'string', minItems = 1 }", "{ items.type = 'string' }"),
        [""; 0]
    );
    assert_eq!(drifts("program.command-required = true", "program.name = 'p'"), ["p command-required"]);
}

#[test]
fn mending_a_schema_keeps_the_keywords_that_a_person_added() {
    let found = registry("setting.s.schema.items.type = 'integer'");
    let text = "[setting.s]\nschema.items.type = 'string'\nschema.minItems = 1\n";
    let mended = reconcile(text, &found, &|_| Certainty::Certain).unwrap().text;
    assert_eq!(registry(&mended), registry(&text.replace("string", "integer")));
}
