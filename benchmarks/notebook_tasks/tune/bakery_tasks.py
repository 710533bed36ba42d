"""Model-labelled tasks for `bakery`."""

from ..task import Call, Task

ACTIONS = ("place_order",)
TASKS = (
    Task(
        id="bakery-01",
        kind="single",
        prompts=("how much butter do we have left",),
        holds=(38.5,),
        solution=lambda nb: nb.stock("butter"),
    ),
    Task(
        id="bakery-02",
        kind="single",
        prompts=("which shop brings in the most money?",),
        holds=("Station",),
        rivals=("Harbour",),
        lacks=("Millgate", "Old Town"),
        solution=lambda nb: nb.revenue_by_shop().idxmax(),
    ),
    Task(
        id="bakery-03",
        kind="single",
        prompts=("cuánto ganamos por cada brownie, descontando el coste?",),
        language="es",
        holds=(2.49,),
        solution=lambda nb: nb.margin("brownie"),
    ),
    Task(
        id="bakery-04",
        kind="single",
        prompts=("what share of the croisants gets thrown away",),
        holds=(0.0746,),
        solution=lambda nb: nb.waste_rate("croissant"),
    ),
    Task(
        id="bakery-05",
        kind="filters",
        prompts=("takings at harbour in march",),
        holds=(6800.55,),
        solution=lambda nb: nb.revenue("Harbour", "March"),
    ),
    Task(
        id="bakery-06",
        kind="filters",
        prompts=("wie viele baguettes haben wir im mai in millgate verkauft?",),
        language="de",
        holds=(232,),
        solution=lambda nb: nb.units_sold("baguette", "Millgate", "May"),
    ),
    Task(
        id="bakery-07",
        kind="several",
        prompts=("what do we charge for a focaccia, and how much cocoa is left",),
        holds=(4.15, 27.4),
        about=("focaccia", "cocoa"),
        solution=lambda nb: (nb.price("focaccia"), nb.stock("cocoa")),
    ),
    Task(
        id="bakery-08",
        kind="chain",
        prompts=("how many days does our cocoa supplier take to deliver",),
        holds=(34,),
        solution=lambda nb: nb.supplier_terms(nb.supplier_of("cocoa"))["lead_days"],
    ),
    Task(
        id="bakery-09",
        kind="chain",
        prompts=("how long does our most sold item need to bake",),
        holds=(47,),
        solution=lambda nb: nb.oven_time(nb.best_sellers(1).index[0]),
    ),
    Task(
        id="bakery-10",
        kind="chain",
        prompts=("whats the station manager paid per hour",),
        holds=(23.7,),
        solution=lambda nb: nb.contract(
            nb.team("Station").set_index("role").loc["manager", "name"]
        )["hourly_wage"],
    ),
    Task(
        id="bakery-11",
        kind="follow-up",
        prompts=("how many brioches did we sell in april", "and in june?"),
        holds=(938,),
        solution=lambda nb: nb.units_sold("brioche", month="June"),
    ),
    Task(
        id="bakery-12",
        kind="follow-up",
        prompts=(
            "chiffre d'affaires de old town en janvier ?",
            "et en février ?",
            "et pour station ?",
        ),
        language="fr",
        holds=(9288.95,),
        solution=lambda nb: nb.revenue("Station", "February"),
    ),
    Task(
        id="bakery-13",
        kind="action",
        prompts=("we need 75 kilos more sugar, pls order it",),
        calls=(Call("place_order", {"ingredient": "sugar", "kg": 75}),),
        solution=lambda nb: nb.place_order("sugar", 75),
    ),
    Task(
        id="bakery-14",
        kind="no tool",
        prompts=("morning! hows it going",),
    ),
    Task(
        id="bakery-15",
        kind="unanswerable",
        prompts=("how high was the electricity bill at harbour in march",),
    ),
)
