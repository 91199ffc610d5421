use std::path::PathBuf;

use clap::builder::PossibleValue;
use clap::{Arg, ArgGroup, Args, Command, CommandFactory, Parser, Subcommand, ValueEnum, ValueHint, value_parser};

/// Keeps books
///
/// It lends them too
#[derive(Parser)]
#[command(author = "Ada", after_help = "Short", after_long_help = "See the site")]
struct Cli {
    /// Where they are
    ///
    /// Any directory will do
    #[arg(long, value_hint = ValueHint::DirPath)]
    home: Option<PathBuf>,
    #[command(flatten)]
    looks: Looks,
    /// Comes after the heading
    #[arg(long, conflicts_with = "home", require_equals = true)]
    log: Option<PathBuf>,
    #[arg(long, help_heading = None, help = "Short", long_help = "Quite long")]
    plain: bool,
    #[command(subcommand)]
    action: Action,
}

#[derive(Args)]
#[command(next_help_heading = "Looks")]
struct Looks {
    #[arg(long)]
    color: Option<When>,
    #[arg(long, help_heading = "Size", num_args = 2, value_names = ["WIDTH", "HEIGHT"])]
    size: Vec<u32>,
}

#[derive(Clone, ValueEnum)]
enum When {
    /// Even on a pipe
    Always,
    #[value(help = "Not at all")]
    Never,
    Auto,
}

#[derive(Subcommand)]
enum Action {
    /// Lend one
    ///
    /// It has to come back
    #[command(next_help_heading = "Loan")]
    Lend {
        #[arg(value_name = "TITLE")]
        book: String,
        #[arg(long)]
        days: Option<u8>,
    },
    /// Has a summary alone
    ///
    /// This is for programmers
    #[command(long_about = None, disable_help_subcommand = true)]
    Tidy {
        #[command(subcommand)]
        part: Option<Part>,
    },
    #[command(subcommand)]
    Move(Part),
}

#[derive(Subcommand)]
enum Part {
    Top,
}

pub fn command() -> Command {
    let sort = [PossibleValue::new("name").help("By name"), PossibleValue::new("date")];
    let built = Command::new("built")
        .long_about("All of it\n\nAt length")
        .about("In short")
        .arg(Arg::new("files").num_args(1..).value_parser(value_parser!(PathBuf)))
        .next_help_heading("Order")
        .arg(Arg::new("sort").long("sort").value_parser(sort))
        .arg(Arg::new("by").long("by").num_args(1..))
        .group(ArgGroup::new("order").args(["sort", "by"]).required(true));
    Cli::command().subcommand(built)
}

fn main() {
    command().get_matches();
}
