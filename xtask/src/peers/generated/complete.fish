# Prints what fish offers at the end of the command line $argv[2], with the scripts in the directory $argv[1].
source $argv[1]/*.fish
complete --do-complete $argv[2]
