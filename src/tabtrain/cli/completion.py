"""tabtrain completion: Tab completes commands, and through Hydra, groups and settings."""

import argparse

from tabtrain.cli.main import COMMANDS

SCRIPT = """\
_tabtrain() {
    local line="${COMP_LINE:0:$COMP_POINT}"
    line="${line/#*tabtrain train /train }"
    if [[ "${line%% *}" != *tabtrain ]]; then
        COMPREPLY=($(COMP_LINE="$line" train -sc query=bash 2>/dev/null))
        # Bash replaces only what follows the "=".
        [[ -n "$BASH" && "${line##* }" == *=* ]] && COMPREPLY=("${COMPREPLY[@]#*=}")
    elif [[ "$COMP_CWORD" == 1 ]]; then
        COMPREPLY=($(compgen -W "COMMANDS" -- "${line##* }"))
    fi
    return 0
}
complete -o default -o nospace -F _tabtrain train tabtrain"""


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "tabtrain completion",
        description='Add this to ~/.bashrc or ~/.zshrc: eval "$(tabtrain completion bash)"',
    )
    parser.add_argument("shell", choices=["bash", "zsh"], nargs="?", default="bash")
    if parser.parse_args(arguments).shell == "zsh":
        print("autoload -U +X compinit bashcompinit && compinit && bashcompinit")
    print(SCRIPT.replace("COMMANDS", " ".join(COMMANDS)))
