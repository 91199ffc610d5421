# Prints what fish offers at the end of the command line $argv[1].
source out/completions/book-shelf.fish
complete --do-complete $argv[1]
