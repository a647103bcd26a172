"""`pratique model`: query, compile and check Bayesian networks."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pratique_gateway.errors import InputError
from pratique_tools.cli.output import JsonOption, notices, print_json, results

app = typer.Typer(help="Query, compile and check Bayesian networks.", no_args_is_help=True)

ModelArgument = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="roosevelt, a disease such as covid19, a profile (.toml), or a network file "
        "(.bif, .xdsl or .net, gzipped or not).",
    ),
]
TargetOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NODE", help="A node to answer for. Repeatable. Default: all."),
]


class Runtime(StrEnum):
    CPYTHON = "cpython"
    MICROPYTHON = "micropython"


@app.command()
def query(
    model: ModelArgument,
    evidence: Annotated[
        list[str] | None, typer.Option(metavar="NODE=STATE", help="What was seen. Repeatable.")
    ] = None,
    likelihood: Annotated[
        list[str] | None,
        typer.Option(metavar="NODE=W,W", help="Soft evidence: a weight per state. Repeatable."),
    ] = None,
    do: Annotated[
        list[str] | None,
        typer.Option(metavar="NODE=STATE", help="Set a node, whatever its causes. Repeatable."),
    ] = None,
    had: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NODE=STATE",
            help="A counterfactual: had it been so, given the evidence of what was. Repeatable.",
        ),
    ] = None,
    target: TargetOption = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="List what moved each target, and by how much.")
    ] = False,
    intervals: Annotated[
        bool | None,
        typer.Option(
            help="95% limits, where the tables come from counts.",
            show_default="on, but not with --json",
        ),
    ] = None,
    runtime: Annotated[Runtime, typer.Option(help="Where the evaluator runs.")] = Runtime.CPYTHON,
    as_json: JsonOption = False,
) -> None:
    """Give the probability of each state, from the evaluator that a badge runs."""
    from pratique_gateway.bayes.evaluation import evaluate
    from pratique_gateway.bayes.inquiry import Answerer, Inquiry
    from pratique_gateway.bayes.twin import ASSUMPTION
    from pratique_tools.cli.models.model_text import print_answer
    from pratique_tools.models import arguments
    from pratique_tools.models.runtime import evaluate_on_micropython
    from pratique_tools.roosevelt.model import build_ensemble

    network = arguments.as_network(arguments.load_model(model))
    seen = arguments.read_states(network, "--evidence", evidence)
    forced = arguments.read_states(network, "--do", do)
    for name, state in forced.items():
        if seen.get(name, state) != state:
            raise InputError(f"{name}={seen[name]} is impossible under --do {name}={state}")
    if intervals is None:
        intervals = model == arguments.STUDY and not as_json
    elif intervals and model != arguments.STUDY:
        raise InputError(f"--intervals needs the counts behind the tables, and {model} has none")
    inquiry = Inquiry(
        targets=arguments.read_nodes(network, target) or list(network.variables),
        evidence=seen,
        likelihoods=arguments.read_likelihoods(network, likelihood),
        do=forced,
        had=arguments.read_states(network, "--had", had),
    )
    evaluator = evaluate_on_micropython if runtime is Runtime.MICROPYTHON else evaluate
    answerer = Answerer(network, inquiry, evaluator)
    answer: dict[str, object] = {"posteriors": answerer.posteriors}
    if intervals:
        answer["intervals"] = answerer.intervals(build_ensemble())
    if explain:
        answer["influences"] = [asdict(influence) for influence in answerer.influences()]
    _warn_if_study(model)
    if as_json and not (intervals or explain):
        if had:
            notices.print(ASSUMPTION)
        print_json(answerer.posteriors)
        return
    if had:
        answer |= {"as_it_was": answerer.as_it_was(), "assumption": ASSUMPTION}
    if as_json:
        print_json(answer)
    else:
        print_answer(inquiry, answer)


@app.command("compile")
def compile_model(
    model: ModelArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The blob.")],
    target: TargetOption = None,
    evidence: Annotated[
        list[str] | None,
        typer.Option(metavar="NODE=STATE", help="Fold this into the tables. Repeatable."),
    ] = None,
    observe: Annotated[
        list[str] | None,
        typer.Option(metavar="NODE", help="A node that takes evidence. Repeatable. Default: all."),
    ] = None,
    vaccinated: Annotated[
        bool, typer.Option("--vaccinated", help="A disease's badge model for a vaccinated wearer.")
    ] = False,
    ram_limit: Annotated[
        int | None,
        typer.Option(metavar="BYTES", min=1, help="Refuse more. Default: what a gateway allows."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write a model as the circuit that a node loads."""
    from pratique_gateway.bayes.compiler import BOARD_RAM_BYTES, GATEWAY_RAM_BYTES, compile_network
    from pratique_gateway.disease.profile import Profile
    from pratique_tools.models import arguments

    if output.resolve() == Path(model).resolve() and output.suffix:
        raise InputError(f"{output} is the model itself; choose another name for the blob")
    source, limit = arguments.load_model(model), ram_limit or GATEWAY_RAM_BYTES
    if isinstance(source, Profile) and not (target or evidence or observe):
        from pratique_gateway.disease.badge_network import compile_badge_model

        compiled = compile_badge_model(source, vaccinated)
        if compiled.ram_bytes > limit:
            raise InputError(f"{model} needs {compiled.ram_bytes:,} bytes, more than --ram-limit")
    elif vaccinated:
        raise InputError("--vaccinated is for a disease with no --target, --evidence or --observe")
    else:
        network = arguments.as_network(source)
        compiled = compile_network(
            network,
            targets=arguments.read_nodes(network, target) or None,
            observable=arguments.read_nodes(network, observe) or None,
            fixed=arguments.read_states(network, "--evidence", evidence),
            ram_limit=limit,
        )
        if isinstance(source, Profile):
            notices.print("This circuit is for your own queries. It is not the badge's model.")
    try:
        output.write_bytes(compiled.blob)
    except OSError as error:
        raise InputError(f"{output}: {error.strerror}") from None
    _warn_if_study(model)
    fits = compiled.ram_bytes <= BOARD_RAM_BYTES
    if as_json:
        figures = asdict(compiled)
        print_json({"bytes": len(figures.pop("blob")), **figures, "fits_board": fits})
        return
    verdict = "fits" if fits else "does not fit"
    results.print(
        f"Wrote {output}: {len(compiled.blob):,} bytes, {compiled.operations:,} operations.\n"
        f"RAM: {compiled.ram_bytes:,} bytes, which {verdict} a board's {BOARD_RAM_BYTES:,}.\n"
        f"Error bound on any probability: {compiled.error_bound:.1e}.",
        soft_wrap=True,
    )


@app.command()
def reproduce(as_json: JsonOption = False) -> None:
    """Set each figure of the Roosevelt study beside ours."""
    from pratique_tools.cli.models.model_text import print_figures
    from pratique_tools.roosevelt import figures as roosevelt

    figures = roosevelt.reproduce()
    if as_json:
        print_json([asdict(figure) for figure in figures])
        return
    print_figures(figures)


def _warn_if_study(model: str) -> None:
    from pratique_tools.models.arguments import STUDY

    if model == STUDY:
        notices.print(
            "This network is for study only: it assumes a raging outbreak. "
            "The paper's figures need --evidence in_study=yes."
        )
