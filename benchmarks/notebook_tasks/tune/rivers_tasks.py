"""Model-labelled tasks for `rivers`."""

from ..task import Call, Task

ACTIONS = ("request_retest",)
TASKS = (
    Task(
        id="rivers-01",
        kind="single",
        prompts=("how much oxygen is in the water on average",),
        holds=(8.19,),
        solution=lambda nb: nb.average(nb.samples, "oxygen_mg_l"),
    ),
    Task(
        id="rivers-02",
        kind="single",
        prompts=("which river has the most nitrate",),
        holds=("Brenna",),
        rivals=("Dovrin",),
        lacks=("Arle", "Caldew", "Ennet"),
        solution=lambda nb: nb.group_means(nb.samples, "nitrate_mg_l", "river").idxmax(),
    ),
    Task(
        id="rivers-03",
        kind="single",
        prompts=("how many samples have less than 7.5 mg/l oxigen",),
        holds=(21,),
        solution=lambda nb: nb.count_below(nb.samples, "oxygen_mg_l", 7.5),
    ),
    Task(
        id="rivers-04",
        kind="single",
        prompts=("wie viele fische wurden insgesamt in der arle gezählt?",),
        language="de",
        holds=(448,),
        solution=lambda nb: nb.fish_count("Arle"),
    ),
    Task(
        id="rivers-05",
        kind="filters",
        prompts=("nitrate level in the dovrin in winter",),
        holds=(24.04,),
        solution=lambda nb: nb.mean_nitrate("Dovrin", "winter"),
    ),
    Task(
        id="rivers-06",
        kind="filters",
        prompts=("how many eels in the ennet?",),
        holds=(85,),
        solution=lambda nb: nb.fish_count("Ennet", "eel"),
    ),
    Task(
        id="rivers-07",
        kind="several",
        prompts=("quanto sono lunghi i fiumi caldew e dovrin?",),
        language="it",
        holds=(41.7, 117.4),
        about=("Caldew", "Dovrin"),
        solution=lambda nb: (nb.river_length("Caldew"), nb.river_length("Dovrin")),
    ),
    Task(
        id="rivers-08",
        kind="chain",
        prompts=("whats the ennets nitrate level in micromoles a litre",),
        holds=(241.8,),
        solution=lambda nb: nb.to_micromolar(nb.mean_nitrate("Ennet")),
    ),
    Task(
        id="rivers-09",
        kind="chain",
        prompts=("how many fish did we find in the river with the least nitrate",),
        holds=(318,),
        solution=lambda nb: nb.fish_count(
            nb.group_means(nb.samples, "nitrate_mg_l", "river").idxmin()
        ),
    ),
    Task(
        id="rivers-10",
        kind="chain",
        prompts=("how long is the river that sample 519 came from?",),
        holds=(148.2,),
        solution=lambda nb: nb.river_length(nb.lab_sheet(519)["river"]),
    ),
    Task(
        id="rivers-11",
        kind="follow-up",
        prompts=("whats the median oxygen", "and for turbidity"),
        holds=(37.5,),
        solution=lambda nb: nb.quick_stats(nb.samples, "turbidity")["median"],
    ),
    Task(
        id="rivers-12",
        kind="follow-up",
        prompts=("avg nitrate in the arle", "only at the estuary", "same for the brenna"),
        holds=(35.02,),
        solution=lambda nb: nb.mean_nitrate("Brenna", reach="estuary"),
    ),
    Task(
        id="rivers-13",
        kind="action",
        prompts=("hazme un gráfico de barras de la turbidez por río",),
        language="es",
        calls=(Call("bar_chart", {"df": "samples", "column": "turbidity", "by": "river"}),),
        solution=lambda nb: nb.bar_chart(nb.samples, "turbidity", "river"),
    ),
    Task(
        id="rivers-14",
        kind="no tool",
        prompts=("whats the biggest ocean on earth called",),
        holds=("Pacific",),
    ),
    Task(
        id="rivers-15",
        kind="unanswerable",
        prompts=("how deep is the caldew",),
    ),
)
