"""The page's IndexedDB as a folder: a file for each record, under its store and its key."""

import base64

from page_driver import ROOT

STORED = ROOT / "tests" / "stored" / "browser-1"
FILL = """async (records) => {
    const opening = indexedDB.open("adapbridge", 1);
    const stores = ["comparisons", "files"];
    opening.onupgradeneeded = () => stores.map((name) => opening.result.createObjectStore(name));
    await new Promise((done) => (opening.onsuccess = done));
    const transaction = opening.result.transaction(stores, "readwrite");
    for (const [store, key, encoded] of records) {
        const bytes = Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0));
        const value = store == "files" ? new Blob([bytes]) : new TextDecoder().decode(bytes);
        transaction.objectStore(store).put(value, key);
    }
    await new Promise((done) => (transaction.oncomplete = done));
    opening.result.close();
}"""
SAVED_STEP = """async () => {
    const result = (asked) => new Promise((done) => (asked.onsuccess = () => done(asked.result)));
    const database = await result(indexedDB.open("adapbridge"));
    const steps = [];
    for (let run = 0; ; run++) {
        const files = database.transaction("files").objectStore("files");
        const file = await result(files.get(`${history.state}/${run}/run.json`));
        if (!file) break;
        steps.push(JSON.parse(await file.text()).position.step);
    }
    database.close();
    return Math.min(...steps);
}"""


def saved_step(page):
    """Of the comparison on screen: the least step at which one of its runs is stored."""
    return page.evaluate(SAVED_STEP)


def fill_storage(page, folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    records = [
        [*path.relative_to(folder).as_posix().split("/", 1), base64.b64encode(path.read_bytes())]
        for path in files
    ]
    page.evaluate(FILL, [[store, key, encoded.decode()] for store, key, encoded in records])
