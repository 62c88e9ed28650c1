"""tabtrain completion: Tab completes commands, and through Hydra, groups and settings."""

import argparse

from tabtrain.cli.main import COMMANDS

# Hydra reads the line from COMP_LINE. Bash breaks words at "=", which its plugin expects.
SCRIPT = """\
_tabtrain() {
    local line="${COMP_LINE:0:COMP_POINT}" word="${COMP_WORDS[COMP_CWORD]}"
    line="${line/#*tabtrain train /train }"
    if [[ "${line%% *}" != *tabtrain ]]; then
        [[ "$word" == "=" ]] && word=""
        local IFS=$'\\n'
        COMPREPLY=($(compgen -W "$(COMP_LINE="$line" train -sc query=bash 2>/dev/null | tr ' ' '\\n')" -- "$word"))
        [[ "${COMPREPLY[0]}" == *[=.] ]] && compopt -o nospace 2>/dev/null
    elif [[ "$COMP_CWORD" == 1 ]]; then
        COMPREPLY=($(compgen -W "COMMANDS" -- "$word"))
    fi
    return 0
}
complete -o default -F _tabtrain train tabtrain"""


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "tabtrain completion",
        description='Add this to ~/.bashrc or ~/.zshrc: eval "$(tabtrain completion bash)"',
    )
    parser.add_argument("shell", choices=["bash", "zsh"], nargs="?", default="bash")
    if parser.parse_args(arguments).shell == "zsh":
        print("autoload -U +X compinit bashcompinit && compinit && bashcompinit")
    print(SCRIPT.replace("COMMANDS", " ".join(COMMANDS)))
