use proptest::prelude::*;

use super::{arbitrary, registry, seeded};
use crate::{Certainty, Change, Waiver, add_waivers, drift, reconcile, sync};

fn synced(text: &str, found: &str) -> String {
    let found = registry(found);
    sync(text, &found, &drift(&registry(text), &found)).unwrap()
}

#[test]
fn comments_order_and_what_only_a_person_knows_survive() {
    let text = "# Ours.\nformat = 1\n\n[flag.zed] # first\ndefault = '1' # why\nvalue = 'N'\ntry = ['3']\n\n\
        # -- Output --\n\n# Of gone.\n[flag.gone]\n\n# Of colour.\n[flag.colour]\nsince = '1.0'\n\n[[scenario]]\nname = 's'\n# End.\n";
    let found = "flag.new.about = 'New.'\nflag.color.aliases = ['--colour']\nflag.zed = { value = 'N', default = '2' }";
    let expected = "# Ours.\nformat = 1\n\n[flag.zed] # first\ndefault = \"2\" # why\nvalue = 'N'\ntry = ['3']\n\n\
        # -- Output --\n\n# Of colour.\n[flag.color]\nsince = '1.0'\n\n[flag.new]\nabout = \"New.\"\n\n[[scenario]]\nname = 's'\n# End.\n";
    assert_eq!(synced(text, found), expected);
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(synced(&windows(text), found), windows(expected));
}

#[test]
fn the_heading_of_a_file_outlives_its_first_member() {
    assert_eq!(synced("# Ours.\n\n[flag.a]\n\n[flag.b]\n", "flag.b = {}"), "# Ours.\n\n[flag.b]\n");
}

#[test]
fn inline_tables_and_dotted_keys_are_edited_too() {
    let found = "flag.a = {}\nflag.c = {}\ncommand.run.flag.y = {}\ncommand.stop = {}";
    for text in [
        "flag = { a = { short = 'a' }, b = {} }\ncommand = { run = { flag = { x = {} } }, stop = { flag.x = {} } }\n",
        "flag.a.short = 'a'\nflag.b = {}\ncommand.run.flag.x = {}\ncommand.stop.flag.x = {}\n",
        "[flag]\na.short = 'a'\nb = {}\n[command.run.flag.x]\n[command.stop.flag.x]\n",
    ] {
        assert_eq!(registry(&synced(text, found)), registry(found), "{text}");
    }
}

#[test]
fn a_new_argument_takes_its_position() {
    let text = synced("[argument.from]\n[argument.to]\n", "argument = { from = {}, via = {}, to = {} }");
    assert_eq!(Vec::from_iter(registry(&text).arguments.into_keys()), ["from", "via", "to"]);
}

#[test]
fn only_the_chosen_drifts_are_mended() {
    let (text, found) = ("[flag.old]\n", registry("flag.new = {}"));
    let added: Vec<_> = drift(&registry(text), &found).into_iter().filter(|it| it.change == Change::Added).collect();
    assert_eq!(sync(text, &found, &added).unwrap(), "[flag.old]\n\n[flag.new]\n");
}

#[test]
fn a_waiver_is_added_once() {
    let waiver = Waiver { rule: "inert".into(), name: "--a".into(), reason: "Why.".into(), ..Waiver::default() };
    let once = add_waivers("format = 1 # ours", &[waiver.clone(), waiver.clone()]).unwrap();
    assert_eq!(once, "format = 1 # ours\n\n[[waiver]]\nrule = \"inert\"\nname = \"--a\"\nreason = \"Why.\"\n");
    assert_eq!(add_waivers(&once, &[waiver]).unwrap(), once);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn what_init_writes_does_not_drift(found in arbitrary::found()) {
        let written = registry(&crate::validate::loadable(&found).to_toml());
        prop_assert_eq!(drift(&written, &found), []);
    }

    #[test]
    fn with_nothing_hand_written_reconciling_asks_nothing(declared in arbitrary::sound(), found in arbitrary::found()) {
        let result = reconcile(&declared.to_toml(), &found, &|_| Certainty::Certain).unwrap();
        prop_assert_eq!(result.undecided, [""; 0]);
        let mut left = drift(&registry(&result.text), &found);
        left.retain(|it| !(it.change == Change::Removed && matches!(it.kind.noun(), "variable" | "route")));
        prop_assert_eq!(left, [], "{}", result.text);
    }

    #[test]
    fn what_is_in_doubt_is_never_removed(mut declared in arbitrary::sound(), found in arbitrary::found()) {
        let commands = declared.commands.values_mut();
        let flags = declared.flags.values_mut().chain(commands.flat_map(|command| command.flags.values_mut()));
        let count = flags.map(|flag| flag.since = Some("1.0".into())).count();
        match reconcile(&declared.to_toml(), &found, &|_| Certainty::Doubtful("why".into())) {
            Ok(result) => prop_assert_eq!(result.text.matches("since = ").count(), count, "{}", result.text),
            Err(error) => prop_assert!(error.message.contains("would lose `since`"), "{}", error),
        }
    }

    #[test]
    fn sync_ends_all_drift_and_keeps_what_a_person_wrote(mut declared in arbitrary::sound(), found in arbitrary::found()) {
        declared.flags.values_mut().for_each(|flag| flag.since = Some("1.0".into()));
        let text = format!("# Head.\n{}\n# Scenarios.\n\n[[scenario]]\nname = 's'\n", declared.to_toml());
        let edited = sync(&text, &found, &drift(&declared, &found)).unwrap();
        let after = registry(&edited);
        prop_assert_eq!(drift(&after, &found), [], "{}\nfound:\n{}", edited, found.to_toml());
        prop_assert!(edited.starts_with("# Head.\n") && edited.contains("# Scenarios.\n\n[[scenario]]\nname = 's'\n"));
        let kept = |from: &crate::Registry, and: &crate::Registry| -> Vec<_> {
            let common = from.flags.iter().filter(|(key, _)| and.flags.contains_key(*key));
            common.map(|(key, flag)| (key.clone(), flag.since.clone())).collect()
        };
        prop_assert_eq!(kept(&after, &declared), kept(&declared, &after));
    }
}
