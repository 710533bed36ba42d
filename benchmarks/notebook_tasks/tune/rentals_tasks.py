"""Model-labelled tasks for `rentals`."""

from ..task import Call, Task

ACTIONS = ("add_to_shortlist",)
TASKS = (
    Task(
        id="rentals-01",
        kind="single",
        prompts=("how big is flat 3057",),
        holds=(80,),
        solution=lambda nb: nb.listing(3057)["area_m2"],
    ),
    Task(
        id="rentals-02",
        kind="single",
        prompts=("where is a square metre cheapest",),
        holds=("Dockyard",),
        rivals=("Ashgrove",),
        lacks=("Belmont", "Canalside", "Elmhurst"),
        solution=lambda nb: nb.rent_per_m2().idxmin(),
    ),
    Task(
        id="rentals-03",
        kind="single",
        prompts=("i make 43500 a year, how much can i spend on a flat per month",),
        holds=(1087.5,),
        solution=lambda nb: nb.affordable_rent(43500),
    ),
    Task(
        id="rentals-04",
        kind="single",
        prompts=("how many ppl live in all the districts togther",),
        holds=(77350,),
        solution=lambda nb: nb.total(nb.districts, "population"),
    ),
    Task(
        id="rentals-05",
        kind="filters",
        prompts=("affitto mediano per un appartamento con 2 camere da letto a canalside?",),
        language="it",
        holds=(1149.5,),
        solution=lambda nb: nb.median_rent("Canalside", 2),
    ),
    Task(
        id="rentals-06",
        kind="filters",
        prompts=("how many places in ashgrove go for 1000 or less",),
        holds=(33,),
        solution=lambda nb: nb.n_listings("Ashgrove", 1000),
    ),
    Task(
        id="rentals-07",
        kind="several",
        prompts=("what does quill charge tenants, and how long is the commute from elmhurst",),
        holds=(410, 34),
        about=("Quill", "Elmhurst"),
        solution=lambda nb: (nb.agent_fee("Quill"), nb.district_profile("Elmhurst")["commute_min"]),
    ),
    Task(
        id="rentals-08",
        kind="chain",
        prompts=("how much do i need up front to move into 3112",),
        holds=(2653,),
        solution=lambda nb: nb.move_in_cost(nb.listing(3112)["rent"]),
    ),
    Task(
        id="rentals-09",
        kind="chain",
        prompts=("wie hoch ist die gebühr des maklers, der wohnung 3020 betreut?",),
        language="de",
        holds=(410,),
        solution=lambda nb: nb.agent_fee(nb.listing(3020)["agent"]),
    ),
    Task(
        id="rentals-10",
        kind="chain",
        prompts=("typical rent in the district with the most parks",),
        holds=(1211.0,),
        solution=lambda nb: nb.median_rent(
            nb.top_rows(nb.districts, "parks", 1)["district"].iloc[0]
        ),
    ),
    Task(
        id="rentals-11",
        kind="follow-up",
        prompts=("cuántos pisos hay en belmont?", "y en dockyard?"),
        language="es",
        holds=(47,),
        solution=lambda nb: nb.n_listings("Dockyard"),
    ),
    Task(
        id="rentals-12",
        kind="follow-up",
        prompts=("how long has 3088 been on the market", "how many people live in that district"),
        holds=(14610,),
        solution=lambda nb: nb.district_profile(nb.listing(3088)["district"])["population"],
    ),
    Task(
        id="rentals-13",
        kind="action",
        prompts=("chart rent against size for me, size along the bottom",),
        calls=(Call("scatter", {"df": "listings", "x": "area_m2", "y": "rent"}),),
        solution=lambda nb: nb.scatter(nb.listings, "area_m2", "rent"),
    ),
    Task(
        id="rentals-14",
        kind="no tool",
        prompts=("thanks, thats all for today",),
    ),
    Task(
        id="rentals-15",
        kind="unanswerable",
        prompts=("how many burglaries were there in dockyard last year",),
    ),
)
