// Every page works without this. It sends the set-up form on, and keeps live pages up to date.

/**
 * Changes `shown` to match `fresh` in place, so that focus, scrolling, typed text and open folds stay.
 * @param {Node} shown
 * @param {Node} fresh
 */
function match(shown, fresh) {
  if (!(shown instanceof Element && fresh instanceof Element)) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  const unused = new Set(shown.childNodes);
  const kept = [...fresh.childNodes].map((node) => {
    for (const old of unused) {
      if (key(old) !== key(node)) continue;
      unused.delete(old);
      match(old, node);
      return old;
    }
    return node;
  });
  for (const old of unused) old.remove();
  // Moving an element takes its focus away.
  const focused = document.activeElement;
  let next = shown.firstChild;
  for (const node of kept) {
    if (node === next) next = node.nextSibling;
    else shown.insertBefore(node, next);
  }
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/**
 * @param {Node} node
 * @returns {string}
 */
function key(node) {
  return node instanceof Element ? `${node.nodeName}#${node.id}` : node.nodeName;
}

/** @param {HTMLElement} main */
async function refresh(main) {
  const answer = await fetch(location.href, { signal: AbortSignal.timeout(20000) });
  if (answer.status === 401) {
    // Typed guidance is carried through the login when its form is sent.
    if (!main.querySelector("textarea")?.value) location.reload();
    return;
  }
  if (!answer.ok) throw new Error(answer.statusText);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  const fresh = page.querySelector("main");
  if (fresh) match(main, fresh);
  document.title = page.title;
}

/** @param {HTMLElement} main */
async function keepFresh(main) {
  const offline = document.querySelector("#offline");
  while (main.dataset.refresh) {
    await new Promise((wake) => setTimeout(wake, Number(main.dataset.refresh) * 1000));
    if (document.hidden) continue;
    const failed = await refresh(main).then(
      () => false,
      () => true,
    );
    offline?.toggleAttribute("hidden", !failed);
  }
}

document.forms.namedItem("handover")?.submit();
document.querySelectorAll("main").forEach(keepFresh);
