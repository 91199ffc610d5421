use super::registry;
use crate::{Change, drift};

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
