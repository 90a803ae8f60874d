// A launch's verdict, and the bars behind it: utilisation, stalls and occupancy.

/** @param {Launch} launch @param {string} name */
const metric = (launch, name) => launch.metrics[name] ?? 0;

/** @param {number[]} sizes */
const formatShape = sizes =>
    sizes
        .slice(0, sizes[2] > 1 ? 3 : sizes[1] > 1 ? 2 : 1)
        .map(formatNumber)
        .join(" × ");

/** @param {Finding} finding */
function findingPlace(finding) {
    return finding.place ? html("span", {}, html("b", {}, finding.place), html("code", {}, finding.code)) : null;
}

/** @param {Launch} launch */
function keyFigures(launch) {
    const timed = launch.is_timed;
    const figures = [
        timed && [launch.estimate ? "Cycles (estimate)" : "Cycles", formatNumber(launch.cycles)],
        timed && ["Duration", formatTime(metric(launch, "gpu__time_duration.sum"))],
        ["PTX instructions", formatNumber(launch.warp_instructions)],
        ["Machine instructions", formatNumber(metric(launch, "smsp__inst_executed.sum"))],
        timed && ["IPC of an SM", metric(launch, "sm__inst_executed.avg.per_cycle_active").toFixed(2)],
        timed && ["DRAM", `${formatNumber(metric(launch, "dram__bytes.sum.per_second") / 1e9)} GB/s`],
        ["Registers", formatNumber(metric(launch, "launch__registers_per_thread"))],
        ["Grid", formatShape([launch.grid_x, launch.grid_y, launch.grid_z])],
        ["Block", formatShape([launch.block_x, launch.block_y, launch.block_z])],
    ];
    return html(
        "dl",
        { class: "figures" },
        ...figures.map(pair => pair && html("div", {}, html("dt", {}, pair[0]), html("dd", {}, pair[1]))),
    );
}

/** @param {Run} run */
function runFailure(run) {
    const text =
        run.status === "running"
            ? "This run has not ended, or it was killed."
            : run.status === "truncated" || run.status === "interrupted"
              ? `This run was stopped early (${run.status}), so its figures are of a part of it.`
              : run.status !== "ok" && `This run failed (${run.status}). ${run.error ?? ""}`;
    return text && html("div", { class: "verdict failed" }, text);
}

/** @param {View} view */
function verdictCard({ launch, run }) {
    const [bottleneck, ...remarks] = launch.findings;
    return html(
        "div",
        {},
        html("h1", {}, launch.name),
        note(
            `Launch ${launch.launch_id} of run ${run.run_id}, on ${run.gpu}: `,
            html("code", {}, shorten(run.command, 400)),
        ),
        runFailure(run),
        bottleneck
            ? html(
                  "div",
                  { class: "verdict" },
                  html("p", {}, bottleneck.sentence),
                  html("p", {}, findingPlace(bottleneck)),
                  note(bottleneck.advice),
              )
            : note(
                  launch.status === "ok"
                      ? "This launch was not timed, so it has instruction counts alone."
                      : `This launch did not finish (${launch.status}), so it has no verdict.`,
              ),
        remarks.length > 0 &&
            html(
                "ul",
                { class: "remarks" },
                ...remarks.map(remark =>
                    html("li", { title: remark.advice }, remark.sentence, " ", findingPlace(remark)),
                ),
            ),
        keyFigures(launch),
    );
}

/** @param {View} view */
function utilisationCard({ launch, peers }) {
    const busiest = highest(launch.units.map(unit => unit.share));
    const bars = launch.units
        .filter((_, i) => peers.some(peer => peer.units[i].share >= 0.005 || i === 0))
        .map(unit => ({
            name: unit.title,
            value: 100 * unit.share,
            text: formatPercent(unit.share),
            colour: unit.share === busiest ? RED : BLUE,
            tip: `With the launch overhead:\n${unit.metric} = ${formatNumber(metric(launch, unit.metric))}`,
        }));
    return barChart(bars, { min: 0, max: 100, title: "% of peak, without the launch overhead" });
}

/**
 * In warp-cycles for each instruction.
 * @param {Launch} launch
 */
const stallRatios = launch => {
    const issued = metric(launch, "smsp__inst_executed.sum");
    return launch.stall_cycles.map(cycles => (issued ? cycles / issued : 0));
};

/**
 * The reasons that take at least that share of any peer's time.
 * @param {Launch[]} peers
 * @param {number} least
 */
function notableStalls(peers, least) {
    return report.stalls
        .map((_, stall) => stall)
        .filter(stall => peers.some(peer => peer.stall_cycles[stall] > least * sum(peer.stall_cycles)));
}

/** @param {View} view */
function stallCard({ launch, peers }) {
    if (!metric(launch, "smsp__inst_executed.sum")) return null;
    const ratios = stallRatios(launch),
        weight = (/** @type {number} */ stall) => sum(peers.map(peer => stallRatios(peer)[stall]));
    const bars = notableStalls(peers, 0.002)
        .sort((a, b) => weight(b) - weight(a))
        .map(stall => ({
            name: report.stalls[stall].name,
            value: ratios[stall],
            text: formatPercent(ratios[stall] / sum(ratios)),
            colour: stallColour(stall),
            tip: `${report.stalls[stall].help}\n${formatNumber(ratios[stall])} cycles for each instruction`,
        }));
    const max = highest(peers.flatMap(stallRatios));
    return barChart(bars, { min: 0, max, title: "Warp cycles for each issued instruction" });
}

/** @param {Launch} launch @param {number} slots of an SM */
function residentWarpBars(launch, slots) {
    const kinds = [
        ["Theoretical", "sm__maximum_warps_per_active_cycle_pct"],
        ["Achieved", "sm__warps_active.avg.pct_of_peak_sustained_active"],
    ];
    const bars = kinds
        .filter(([, name]) => name in launch.metrics)
        .map(([title, name]) => {
            const share = metric(launch, name) / 100;
            return { name: title, value: share * slots, text: formatPercent(share), colour: BLUE };
        });
    return barChart(bars, { min: 0, max: slots, title: "Warps in an SM", isWhole: true });
}

/** @param {Launch} launch @param {number} slots of an SM */
function blockLimitBars(launch, slots) {
    const bars = ["warps", "blocks", "registers", "shared memory"].map(resource => {
        const value = metric(launch, `launch__occupancy_limit_${resource.replace(" memory", "_mem")}`);
        const text = value > slots ? `> ${slots}` : formatNumber(value);
        return resource === launch.occupancy_limiter
            ? { name: `${resource} (limiter)`, value, text, colour: RED }
            : { name: resource, value, text, colour: GREY };
    });
    return barChart(bars, { min: 0, max: slots, title: "Blocks in an SM that each resource allows", isWhole: true });
}

/** @param {View} view */
function occupancyCard({ launch, run }) {
    const waves = formatNumber(metric(launch, "launch__waves_per_multiprocessor"));
    const bytes = sum(["static", "dynamic"].map(kind => metric(launch, `launch__shared_mem_per_block_${kind}`)));
    const sizes = note(
        `The grid fills the GPU ${waves} times. A block has ${formatNumber(bytes)} bytes of shared memory.`,
    );
    return html(
        "div",
        { class: "pair" },
        html("div", {}, residentWarpBars(launch, Number(run.config["sm.max_warps"])), sizes),
        blockLimitBars(launch, Number(run.config["sm.max_blocks"])),
    );
}
