"""Model-labelled tasks for `haulage`."""

from ..task import Call, Task

ACTIONS = ("reserve_truck",)
TASKS = (
    Task(
        id="haulage-01",
        kind="single",
        prompts=("whats the mileage on the lynx, in km",),
        holds=(97410,),
        solution=lambda nb: nb.odometer("Lynx"),
    ),
    Task(
        id="haulage-02",
        kind="single",
        prompts=("which depot invoices the most?",),
        holds=("Eastmere",),
        rivals=("Saltby",),
        lacks=("Norwick", "Westhope"),
        solution=lambda nb: nb.billed_by_depot().idxmax(),
    ),
    Task(
        id="haulage-03",
        kind="single",
        prompts=("combien on gagne par tonne de fruits, une fois les coûts déduits ?",),
        language="fr",
        holds=(23.75,),
        solution=lambda nb: nb.profit("fruit"),
    ),
    Task(
        id="haulage-04",
        kind="single",
        prompts=("what share of the furnture runs are delayed",),
        holds=(0.1366,),
        solution=lambda nb: nb.late_rate("furniture"),
    ),
    Task(
        id="haulage-05",
        kind="filters",
        prompts=("invoice total for saltby in october",),
        holds=(111722.8,),
        solution=lambda nb: nb.billed("Saltby", "October"),
    ),
    Task(
        id="haulage-06",
        kind="filters",
        prompts=("cuántas toneladas de papel movió norwick en agosto?",),
        language="es",
        holds=(144,),
        solution=lambda nb: nb.tonnes_moved("paper", "Norwick", "August"),
    ),
    Task(
        id="haulage-07",
        kind="several",
        prompts=("what do we charge for a tonne of steel, and how many km has wren done",),
        holds=(63.8, 58930),
        about=("steel", "Wren"),
        solution=lambda nb: (nb.rate_per_tonne("steel"), nb.odometer("Wren")),
    ),
    Task(
        id="haulage-08",
        kind="chain",
        prompts=("how many days is the wait at the place that services otter",),
        holds=(29,),
        solution=lambda nb: nb.garage_terms(nb.garage_for("Otter"))["wait_days"],
    ),
    Task(
        id="haulage-09",
        kind="chain",
        prompts=("how long does it take to load the stuff we haul the most tonnes of",),
        holds=(43,),
        solution=lambda nb: nb.loading_time(nb.main_cargo(1).index[0]),
    ),
    Task(
        id="haulage-10",
        kind="chain",
        prompts=("whats the senior driver at saltby paid per day",),
        holds=(181.5,),
        solution=lambda nb: nb.driver_terms(
            nb.crew("Saltby").set_index("grade").loc["senior", "name"]
        )["day_rate"],
    ),
    Task(
        id="haulage-11",
        kind="follow-up",
        prompts=("how much gravel did we carry in july", "and in november?"),
        holds=(1092,),
        solution=lambda nb: nb.tonnes_moved("gravel", month="November"),
    ),
    Task(
        id="haulage-12",
        kind="follow-up",
        prompts=("umsatz von westhope im september?", "und im dezember?", "und bei eastmere?"),
        language="de",
        holds=(177086.3,),
        solution=lambda nb: nb.billed("Eastmere", "December"),
    ),
    Task(
        id="haulage-13",
        kind="action",
        prompts=("i need badger for 4 days, pls book it",),
        calls=(Call("reserve_truck", {"truck": "Badger", "days": 4}),),
        solution=lambda nb: nb.reserve_truck("Badger", 4),
    ),
    Task(
        id="haulage-14",
        kind="no tool",
        prompts=("hey there, you doing ok?",),
    ),
    Task(
        id="haulage-15",
        kind="unanswerable",
        prompts=("how much did norwick get in speeding fines in august",),
    ),
)
