use clap::{Arg, ArgAction, Args, Command, CommandFactory, Parser, Subcommand, ValueEnum, arg, value_parser};

#[derive(Parser)]
struct Cli {
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
    #[arg(short, long, env, id = "FILE")]
    named_last: Option<String>,
    #[arg(id = "Early", short, long, env)]
    named_first: Option<String>,
    #[arg(long, rename_all = "snake_case")]
    style_last: bool,
    #[arg(rename_all = "snake_case", long)]
    style_first: bool,
    #[arg(long = "other", short = 'O', alias = "second", visible_aliases = ["third"], short_alias = 'P', hide = true)]
    spelt: bool,
    #[arg(long)]
    r#type: String,
    #[arg(long, default_value_t = 3)]
    count: u32,
    #[arg(long, default_value_t)]
    zero: u32,
    #[arg(long, value_enum, default_value_t)]
    layout: Layout,
    #[arg(long, value_enum, default_value_t = Layout::OneLine)]
    second_layout: Layout,
    #[arg(long, value_parser = ["red", "blue"], default_value = "red")]
    colour: String,
    #[arg(long)]
    maybe: Option<Option<String>>,
    #[arg(long, num_args = 0..=1, default_missing_value = "always")]
    paging: Option<String>,
    #[arg(long, num_args = 2)]
    pair: Vec<String>,
    #[arg(long, value_names = ["X", "Y", "Z"])]
    point: Vec<u32>,
    #[arg(long, num_args = 1..)]
    many: Option<Vec<String>>,
    #[arg(long, action = ArgAction::Set)]
    truth: bool,
    #[arg(skip)]
    skipped: u8,
    #[command(flatten)]
    network: Network,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Clone, Default, ValueEnum)]
enum Layout {
    OneLine,
    #[default]
    #[value(name = "wide", alias = "broad")]
    Long,
    #[value(skip)]
    Internal,
}

#[derive(Args)]
#[command(rename_all = "camelCase", rename_all_env = "snake_case")]
struct Network {
    #[arg(long, env)]
    proxy_url: Option<String>,
}

#[derive(Subcommand)]
enum Action {
    #[command(short_flag = 'S', long_flag = "sync", long_flag_alias = "update", visible_short_flag_aliases = ['U'])]
    SyncAll {
        package: String,
        #[arg(last = true)]
        rest: Vec<String>,
    },
    #[command(name = "ls", alias = "list", hide = true)]
    Show(Show),
    #[command(rename_all = "snake_case")]
    TidyUp {
        #[arg(long)]
        dry_run: bool,
    },
    #[command(subcommand)]
    Remote(Remote),
    #[command(flatten)]
    More(More),
    #[command(skip)]
    Never,
}

#[derive(Args)]
struct Show {
    #[arg(short)]
    all: bool,
}

#[derive(Subcommand)]
#[command(rename_all = "lower")]
enum Remote {
    AddOne {
        #[arg(long)]
        fetch_now: bool,
    },
}

#[derive(Subcommand)]
enum More {
    Status,
}

#[derive(Subcommand)]
enum Plugin {
    Install { name: Option<String> },
}

fn built() -> Command {
    let command = Command::new("built")
        .short_flag('B')
        .arg(Arg::new("set").long("set").num_args(2))
        .arg(Arg::new("few").long("few").num_args(1..=3))
        .arg(Arg::new("quiet").short('q').action(ArgAction::SetTrue))
        .arg(Arg::new("layout").long("shape").value_parser(value_parser!(Layout)).required(true))
        .args([arg!(-c --config <FILE> "The file"), arg!(--"dry-run"), arg!([input])]);
    Show::augment_args(command)
}

pub fn command() -> Command {
    let mut command = Cli::command().arg(Arg::new("added").long("added")).subcommand(built());
    command = command.subcommand(Plugin::augment_subcommands(Command::new("plugin")));
    command
}

fn main() {
    command().get_matches();
}
