# Prints what zsh offers at the end of the command line $1. It completes only on a terminal, so one is made.
cat >setup.zsh <<'SETUP'
fpath=(out/completions $fpath)
autoload -U compinit && compinit -u -D
compadd() {
  local -a matches
  [[ ${@[1,(i)(-|--)]} == *-(O|A|D)\ * ]] || { builtin compadd -O matches "$@"; print -rl -- $matches >>offered }
  builtin compadd "$@"
}
comppostfuncs=(exit)
SETUP
: >offered
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'source setup.zsh; print re""ady'
zpty -r shell screen '*ready*'
zpty -w -n shell "$1"$'\t'
screen=$(zpty -r shell)
[[ $screen == *(_arguments|_describe|_book-shelf|\(eval\)):* ]] && print -ru2 -- $screen
cat offered
