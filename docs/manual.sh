#!/bin/sh
# Writes the man page from the command's own help, so that the two cannot differ.
#
# usage: manual.sh GPUSIM TEMPLATE
set -eu
gpusim=$1

# A help has examples, then prose, then options. Two spaces end an example's command, and an option's value.
help_as_roff() {
    help=$("$gpusim" "$@" --help-all)
    printf '%s\n' "$help" | sed 's/\\/\\e/g; s/-/\\-/g; s/'\''/\\(aq/g; s/`\([^`]*\)`/\\fB\1\\fR/g' | awk '
        /^$/ { print ".PP"; next }
        /^  / {
            has_text = split(substr($0, 3), parts, /  +/) > 1
            print (has_text ? ".TP" : ".PP") "\n\\fB" parts[1] "\\fR" (has_text ? "\n\\&" parts[2] : "")
            next
        }
        /^Usage: / { print "Usage: \\fB" substr($0, 8) "\\fR\n.br"; next }
        { print "\\&" $0 }'
}

sed -n "/@COMMANDS@/q; s/@VERSION@/$("$gpusim" --version)/; p" "$2"
echo ".SS gpusim KERNEL"
help_as_roff
for command in $("$gpusim" --help | sed -n '/^Commands/,/^$/s/^  gpusim \([a-z]*\).*/\1/p'); do
    echo ".SS gpusim $command"
    help_as_roff "$command"
done
sed '1,/@COMMANDS@/d' "$2"
