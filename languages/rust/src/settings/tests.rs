use serde_json::{Value, json};

const SOURCE: &str = r#"
    use serde::{Deserialize, Deserializer};
    use std::collections::HashMap;

    #[derive(Deserialize)]
    struct Config {
        port: Option<u16>,
        offset: i8,
        jobs: std::num::NonZeroUsize,
        /// How loud.
        ///
        /// Not at night.
        level: Level,
        hosts: HashMap<String, Vec<u64>>,
        rules: Vec<Rule>,
        either: Either,
        #[serde(deserialize_with = "named")]
        names: Vec<Rule>,
        #[serde(deserialize_with = "parsed")]
        size: u64,
        #[serde(deserialize_with = "lenient")]
        width: u64,
        #[serde_as(as = "OneOrMany<_>")]
        commands: Vec<String>,
    }
    #[derive(Deserialize)]
    enum Level { /** Barely. */ Low, High }
    #[derive(Deserialize)]
    struct Rule { name: String, level: Option<Level>, #[serde(default)] inner: Vec<Rule> }
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Either { One(String), Many(Vec<String>) }

    fn named<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Rule>, D::Error> {
        let names: Vec<String> = Deserialize::deserialize(from)?;
        Ok(rules_of(names))
    }
    fn parsed<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
        String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
    }
    fn lenient<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
        let width: Result<u64, D::Error> = Deserialize::deserialize(from);
        Ok(width.unwrap_or(80))
    }
    fn main() {
        let config: Config = toml::from_str(&std::fs::read_to_string("config.toml").unwrap()).unwrap();
    }
"#;

#[test]
fn a_setting_says_which_values_serde_takes() {
    let settings = crate::testing::facts(SOURCE).settings;
    let of = |key: &str| -> Value { json!(settings.iter().find(|it| it.key == key).unwrap().declared) };
    let strings = json!({ "type": "array", "items": { "type": "string" } });
    assert_eq!(of("port"), json!({ "type": "integer", "nullable": true, "minimum": 0, "maximum": 65535 }));
    assert_eq!(of("offset"), json!({ "type": "integer", "minimum": -128, "maximum": 127 }));
    assert_eq!(of("jobs"), json!({ "type": "integer", "minimum": 1 }));
    assert_eq!(of("level")["choice-about"], json!({ "Low": "Barely." }));
    assert_eq!(of("level")["long-about"], "How loud.\n\nNot at night.");
    assert_eq!(of("hosts")["schema"]["additionalProperties"]["items"], json!({ "type": "integer", "minimum": 0 }));
    let rule = json!({
        "type": "object",
        "properties": {
            "name": { "type": "string" },
            "level": { "anyOf": [{ "enum": ["Low", "High"] }, { "type": "null" }] },
            "inner": { "type": "array" },
        },
        "required": ["name"],
        "additionalProperties": false,
    });
    assert_eq!(of("rules"), json!({ "type": "array", "schema": { "items": rule } }));
    assert_eq!(of("either"), json!({ "schema": { "anyOf": [{ "type": "string" }, strings] } }));
    assert_eq!(of("names"), json!({ "schema": strings }));
    assert_eq!(of("size"), json!({ "schema": { "type": "string" } }));
    assert_eq!([of("width"), of("commands")], [json!({}), json!({})]);
}
