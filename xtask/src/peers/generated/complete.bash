# Prints what bash offers at the end of the command line $2, with the scripts in the directory $1.
read -ra COMP_WORDS <<<"$2"
[[ $2 == *' ' ]] && COMP_WORDS+=('')
program=${COMP_WORDS[0]}
source "$1/$program.bash"
# It only works while a real line is completed.
compopt() { :; }
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
[[ $(complete -p "$program") =~ -F\ ([^ ]+) ]] || exit 1
"${BASH_REMATCH[1]}" "$program" "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
printf '%s\n' "${COMPREPLY[@]}"
