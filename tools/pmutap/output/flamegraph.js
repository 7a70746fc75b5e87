// SPDX-License-Identifier: GPL-2.0-only
// Zoom and search for the flame graph that svg.c draws.  Names are only ever
// read from text nodes and written to them, so none can become markup.
"use strict";

const HEADER_HEIGHT = 84;
const ROW_HEIGHT = 17;
const MARGIN = 8;
const LEAST_ROWS = 32;
const THIN_PERCENT = 25;
const LABELLED_WIDTH = 20;
const LETTER_WIDTH = 6.5;
const SVG = "http://www.w3.org/2000/svg";
const HTML = "http://www.w3.org/1999/xhtml";

const root = document.documentElement;
const header = document.getElementById("header");
const details = document.getElementById("details");
const heading = document.getElementById("heading");
const deeper = document.getElementById("deeper");
const icicle = "icicle" in root.dataset;
const hint = details.textContent + ". Click a frame to zoom, / to search, Esc to reset.";
const frames = new Map(Array.from(document.querySelectorAll(".frame"), node => [node, {
	node,
	name: node.dataset.name ?? node.dataset.label ?? node.querySelector("text").textContent,
	start: Number(node.dataset.start),
	end: Number(node.dataset.start) + Number(node.dataset.weight),
	depth: Number(node.dataset.depth),
}]));
const all = frames.values().next().value;
let focus = all;

function add(parent, namespace, tag, attributes) {
	const node = parent.appendChild(document.createElementNS(namespace, tag));

	for (const [name, value] of Object.entries(attributes))
		node.setAttribute(name, value);
	return node;
}

// Of a name that does not fit, the function's own part says the most.
function label(node, pixels) {
	const { label, own } = node.dataset;

	if (own && pixels >= LABELLED_WIDTH)
		node.querySelector("text").textContent = label.length * LETTER_WIDTH > pixels ? own : label;
}

function shareOf(frame, target) {
	return (Math.min(frame.end, target.end) - Math.max(frame.start, target.start)) / (target.end - target.start || 1);
}

// How many rows there are under target, and how many are worth showing.
function countRows(target) {
	const filled = [];
	const fixed = target === all && Number(root.dataset.rows);

	for (const frame of frames.values())
		if (shareOf(frame, target) > 0)
			filled[frame.depth] = (filled[frame.depth] ?? 0) + 100 * shareOf(frame, target);

	let shown = Math.min(filled.length, fixed || target.depth + LEAST_ROWS);

	while (!fixed && filled[shown] >= THIN_PERCENT)
		shown++;
	return [filled.length, shown];
}

// The middle of a title gives way until the rest fits.
function fitHeading(pixels) {
	const letters = Array.from(document.getElementById("whole-heading").textContent);

	heading.textContent = letters.join("");
	for (let kept = Math.min(letters.length, 400) / 2 | 0;
	     kept > 1 && heading.getComputedTextLength() > pixels - 2 * MARGIN; kept = kept * 0.95 | 0)
		heading.textContent = letters.slice(0, kept).join("") + "\u2026" + letters.slice(-kept).join("");
}

function zoom(target) {
	const span = target.end - target.start || 1;
	const pixels = root.getBoundingClientRect().width;
	const [rows, shown] = countRows(target);
	const height = shown + (shown < rows);
	const yOf = depth => HEADER_HEIGHT + ROW_HEIGHT * (icicle ? depth : height - 1 - depth);

	focus = target;
	root.setAttribute("height", HEADER_HEIGHT + height * ROW_HEIGHT + MARGIN);
	deeper.setAttribute("y", yOf(shown) + 12);
	deeper.textContent = shown < rows ?
		`Some stacks go up to ${rows - shown} frames deeper; click one to see it whole.` : "";
	fitHeading(pixels);
	for (const frame of frames.values()) {
		const start = Math.max(frame.start, target.start);
		const share = shareOf(frame, target);

		frame.node.classList.toggle("hidden", share <= 0 || frame.depth >= shown);
		if (share <= 0 || frame.depth >= shown)
			continue;
		frame.node.setAttribute("y", yOf(frame.depth));
		frame.node.classList.toggle("ancestor", frame.depth < target.depth);
		frame.node.classList.toggle("narrow", share * pixels < LABELLED_WIDTH);
		frame.node.setAttribute("x", 100 * (start - target.start) / span + "%");
		frame.node.setAttribute("width", 100 * share + "%");
		label(frame.node, share * pixels);
	}
}

// Names such as operator[] and f(int) should be found as they are typed.
function matcher(query) {
	try {
		const pattern = new RegExp(query);

		return name => name.includes(query) || pattern.test(name);
	} catch {
		return name => name.includes(query);
	}
}

// Frames come parents first and left to right, so nested matches count once.
function search(query) {
	const matches = query ? matcher(query) : () => false;
	let weight = 0, counted = 0;

	for (const frame of frames.values()) {
		const match = frame !== all && matches(frame.name);

		frame.node.classList.toggle("match", match);
		if (match && frame.start >= counted) {
			weight += frame.end - frame.start;
			counted = frame.end;
		}
	}
	matched.textContent = query ? (100 * weight / all.end).toFixed(2) + "% matched" : "";
}

function pinHeader() {
	header.setAttribute("transform", `translate(0 ${window.scrollY})`);
}

const corner = add(header, SVG, "svg", { x: "100%", overflow: "visible" });
const matched = add(corner, SVG, "text", { id: "matched", x: -256, y: 47, "text-anchor": "end" });
const box = add(corner, SVG, "foreignObject", { x: -248, y: 30, width: 240, height: 26 });
const input = add(box, HTML, "input", {
	id: "search",
	placeholder: "Search (text or regular expression)",
	style: "width: 100%; box-sizing: border-box",
});

input.addEventListener("input", () => search(input.value));
root.addEventListener("click", event => {
	const frame = frames.get(event.target.closest(".frame"));

	if (frame)
		zoom(frame);
});
root.addEventListener("mouseover", event => {
	const node = event.target.closest(".frame");

	details.textContent = node ? node.querySelector("title").textContent : hint;
});
window.addEventListener("keydown", event => {
	if (event.key === "Escape") {
		input.value = "";
		search("");
		zoom(all);
	} else if ((event.key === "/" && event.target !== input) ||
		   (event.key === "f" && (event.ctrlKey || event.metaKey))) {
		event.preventDefault();
		input.focus();
	}
});
window.addEventListener("resize", () => zoom(focus));
window.addEventListener("scroll", pinHeader);
// One deep stack makes the graph tall, but what matters is at its foot.
window.addEventListener("load", () => {
	window.scrollTo(0, icicle ? 0 : root.getBoundingClientRect().height);
	pinHeader();
});

root.setAttribute("width", "100%");
details.textContent = hint;
zoom(all);
