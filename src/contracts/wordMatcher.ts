const JOINERS = /[-_.]/g;

/** For a search box: whether a text holds every word, however a name's parts are joined. `readFile` finds `read_file`. */
export function wordMatcher(query: string): (text: string) => boolean {
  const words = query
    .toLowerCase()
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => ({ word, joined: word.replace(JOINERS, '') }));
  return (text) => {
    const lowered = text.toLowerCase();
    let joinedText: string | undefined;
    return words.every(
      ({ word, joined }) =>
        lowered.includes(word) || (joined !== '' && (joinedText ??= lowered.replace(JOINERS, '')).includes(joined)),
    );
  };
}
