# Prints what Elvish offers at the end of the command line $args[1], with the script $args[0].
use str
var editor = (ns [&completion:=(ns [&arg-completer=[&]]) &complex-candidate~={|text &display=''| echo $text }])
eval &ns=(ns [&edit:=$editor]) (slurp < $args[0])
var words = [(str:split ' ' $args[1])]
$editor[completion:][arg-completer][$words[0]] $@words
