//! Man pages and shell completions, made from the command line's own definition so that they cannot drift from it.

use std::path::Path;
use std::{fs, io};

use clap::Command;
use clap_complete::Shell;

/// Where each shell looks, under an installation's `share` folder.
const COMPLETIONS: [(Shell, &str, &str); 3] = [
    (Shell::Bash, "bash-completion/completions", "bailey"),
    (Shell::Zsh, "zsh/site-functions", "_bailey"),
    (Shell::Fish, "fish/vendor_completions.d", "bailey.fish"),
];

pub fn write(whole: Command, share: &Path) -> io::Result<()> {
    // Completions would list hidden subcommands too.
    let mut command = Command::new("bailey")
        .version(env!("CARGO_PKG_VERSION"))
        .about(whole.get_about().cloned().unwrap_or_default())
        .after_help("See also bailey-cc(1), and bailey(7) for reports and BAILEY_OPTIONS.")
        .subcommands(whole.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()).cloned())
        .disable_help_subcommand(true);
    for (shell, folder, name) in COMPLETIONS {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command, "bailey", &mut script);
        fs::create_dir_all(share.join(folder))?;
        fs::write(share.join(folder).join(name), script)?;
    }
    let pages = share.join("man/man1");
    fs::create_dir_all(&pages)?;
    clap_mangen::generate_to(command, pages)
}
