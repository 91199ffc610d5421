//! The names of the libraries that are understood, and what Go's own library does with values.

use upheld_facts::code::{Name, name};
use upheld_facts::graph::{Base, Builtin, Conversion, Data, Kind, Language};

use crate::discover::without_version;
use crate::libraries;

pub(crate) static GO: Language = Language {
    is_typed: true,
    is_python: false,
    constructor: "",
    kept: &["Destination"],
    alias: |_| None,
    object,
    base,
    function,
    method,
    declares: libraries::declares,
};

/// One name for all versions and forks of a library.
pub(crate) fn short_path(path: &str) -> Name {
    let path = without_version(path);
    name(match path.trim_start_matches("github.com/").trim_start_matches("gopkg.in/") {
        "spf13/cobra" | "spf13/cobra/doc" | "muesli/coral" | "muesli/mango-cobra" | "charmbracelet/fang" => "cobra",
        // Their forks keep the name and the interface.
        own if own.matches('/').count() == 1 && own.ends_with("/pflag") => "pflag",
        own if own.matches('/').count() == 1 && own.ends_with("/viper") => "viper",
        "urfave/cli" | "codegangsta/cli" => "cli",
        "alecthomas/kingpin" => "kingpin",
        "alecthomas/kong" => "kong",
        "jessevdk/go-flags" | "umputun/go-flags" => "goflags",
        "caarlos0/env" | "sethvargo/go-envconfig" | "joeshaw/envdecode" | "Netflix/go-env" => "env",
        "kelseyhightower/envconfig" => "envconfig",
        "ilyakaznacheev/cleanenv" => "cleanenv",
        "yaml" | "go.yaml.in/yaml" | "goccy/go-yaml" | "go-yaml/yaml" => "yaml",
        "sigs.k8s.io/yaml" | "ghodss/yaml" => "jsonyaml",
        "encoding/json" | "json-iterator/go" | "goccy/go-json" => "json",
        "BurntSushi/toml" | "pelletier/go-toml" | "naoina/toml" => "toml",
        "log" | "log/slog" | "sirupsen/logrus" | "charmbracelet/log" | "apex/log" => "log",
        "io/ioutil" | "syscall" => "os",
        _ => path,
    })
}

fn object(path: &str) -> Option<Kind> {
    Some(match path {
        "map" => Kind::Data(Data::Unordered),
        "os.Args" => Kind::Data(Data::Word),
        "environment" => Kind::Record,
        "flag.CommandLine" => Kind::Library("flag.FlagSet"),
        "pflag.CommandLine" => Kind::Library("pflag.FlagSet"),
        "kingpin.CommandLine" => Kind::Library("kingpin.Application"),
        _ => return None,
    })
}

fn base(path: &str) -> Base {
    let is_known = matches!(
        path,
        "flag.FlagSet"
            | "flag.Flag"
            | "pflag.FlagSet"
            | "pflag.Flag"
            | "cobra.Command"
            | "viper.Viper"
            | "cli.App"
            | "cli.Command"
            | "cli.Context"
            | "kingpin.Application"
            | "kingpin.CmdClause"
            | "kingpin.FlagClause"
            | "kong.Context"
            | "goflags.Parser"
    );
    if is_known || path.starts_with("cli.") && path.ends_with("Flag") {
        Base::Library(name(path).as_str())
    } else {
        Base::Unknown
    }
}

fn function(path: &str) -> Option<Builtin> {
    Some(match path.rsplit_once('.')? {
        ("strings", "ToUpper") => Builtin::Text(Conversion::Upper),
        ("strings", "ToLower") => Builtin::Text(Conversion::Lower),
        ("strings", "TrimSpace") => Builtin::Text(Conversion::Same),
        ("strings", "Replace" | "ReplaceAll") => Builtin::Text(Conversion::Replace),
        ("fmt", "Sprintf") => Builtin::Text(Conversion::Format),
        ("strings", "HasPrefix" | "EqualFold") | ("slices", "Contains") => Builtin::Has,
        ("strings" | "bytes", "NewReader" | "NewBuffer") | ("io", "ReadAll") | ("os", "ReadAll" | "ExpandEnv") => {
            Builtin::Same(0)
        }
        ("slices" | "maps", "Clone") | ("bytes", "TrimSpace" | "TrimPrefix") | ("bufio", "NewReader") => {
            Builtin::Same(0)
        }
        (library, _) if library.ends_with("/altsrc") => Builtin::Same(0),
        ("os", "ReadFile" | "Open") => Builtin::Read,
        ("strings", "Split" | "Join" | "Fields" | "Trim" | "TrimPrefix" | "TrimSuffix" | "Contains" | "HasSuffix") => {
            Builtin::Pure
        }
        ("path/filepath" | "path", "Join" | "Clean" | "Base" | "Dir")
        | ("time", "Duration")
        | ("fmt", "Sprint" | "Errorf") => Builtin::Pure,
        ("strconv", "Itoa") => Builtin::Text(Conversion::Same),
        ("json" | "yaml" | "jsonyaml" | "toml", "Marshal" | "MarshalIndent") => Builtin::Serialize(0),
        ("fmt", "Print" | "Printf" | "Println" | "Fprintf" | "Fprintln") => Builtin::Print,
        ("log", name) if is_for_logs(name) => Builtin::Print,
        _ => return None,
    })
}

fn is_for_logs(name: &str) -> bool {
    matches!(
        name.trim_end_matches(['f', 'w']),
        "Debug" | "Info" | "Warn" | "Error" | "Fatal" | "Print" | "Println" | "Trace"
    )
}

fn method(name: &str) -> Option<Builtin> {
    is_for_logs(name).then_some(Builtin::Print)
}
