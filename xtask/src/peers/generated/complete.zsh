# Prints what zsh offers at the end of the command line $2, with the scripts in the directory $1.
# It completes only on a terminal, so one is made.
export SCRIPTS=$1
cat >setup.zsh <<'SETUP'
fpath=($SCRIPTS $fpath)
autoload -U compinit && compinit -u -D
compadd() {
  local -a matches
  [[ ${@[1,(i)(-|--)]} == *-(O|A|D)\ * ]] || { builtin compadd -O matches "$@"; print -rl -- $matches >>offered }
  builtin compadd "$@"
}
# A long list would wait for a key.
unsetopt auto_list
comppostfuncs=(exit)
SETUP
: >offered
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'source setup.zsh; print re""ady'
zpty -r shell screen '*ready*'
zpty -w -n shell "$2"$'\t'
screen=$(zpty -r shell)
[[ $screen == *(_arguments|_describe|_${2%% *}|\(eval\)):* ]] && print -ru2 -- $screen
cat offered
