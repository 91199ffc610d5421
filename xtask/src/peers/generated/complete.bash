# Prints what bash offers at the end of the command line $1.
source out/completions/book-shelf.bash
read -ra COMP_WORDS <<<"$1"
[[ $1 == *' ' ]] && COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
[[ $(complete -p book-shelf) =~ -F\ ([^ ]+) ]] || exit 1
"${BASH_REMATCH[1]}" book-shelf "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
printf '%s\n' "${COMPREPLY[@]}"
