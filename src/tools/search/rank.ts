import type { OfferedTool } from '../../contracts/tools';
import type { Concept } from './query';
import type { Segment } from './segment';

/** The bonus for a tool whose whole name is in the query. */
const NAME_BONUS = 0.3;

/** BM25 over weighted fields. Of the terms that stand for one concept, only the best counts for each tool. */
export function rank(segments: readonly Segment[], concepts: readonly Concept[], limit: number): OfferedTool[] {
  const toolCount = segments.reduce((sum, { tools }) => sum + tools.length, 0);
  const rarity = (term: string): number => {
    const holders = segments.reduce((sum, segment) => sum + segment.holders(term), 0);
    return Math.log(1 + (toolCount - holders + 0.5) / (holders + 0.5));
  };
  const weighted = concepts.map(({ terms, importance }) => {
    // A rare synonym must not outweigh the common word that was asked for.
    const ceiling = Math.min(...[...terms].map(([term, fit]) => (fit === 1 ? rarity(term) : Infinity)));
    return [...terms].map(([term, fit]) => ({ term, fit, weight: importance * fit * Math.min(rarity(term), ceiling) }));
  });

  const best: { tool: OfferedTool; score: number }[] = [];
  for (const segment of segments) {
    const scores = scoreSegment(segment, weighted);
    segment.tools.forEach((tool, position) => {
      const score = scores[position] ?? 0;
      if (score <= (best[limit - 1]?.score ?? 0)) return;
      const place = best.findIndex((other) => other.score < score);
      best.splice(place < 0 ? best.length : place, 0, { tool, score });
      best.length = Math.min(best.length, limit);
    });
  }
  return best.map(({ tool }) => tool);
}

type WeightedConcept = readonly { readonly term: string; readonly fit: number; readonly weight: number }[];

function scoreSegment(segment: Segment, concepts: readonly WeightedConcept[]): number[] {
  const zeros = (): number[] => new Array<number>(segment.tools.length).fill(0);
  const [scores, named, conceptScores, conceptNamed] = [zeros(), zeros(), zeros(), zeros()];
  for (const concept of concepts) {
    for (const { term, fit, weight } of concept) {
      segment.forEachHolder(term, (position, strength, nameShare) => {
        raise(scores, conceptScores, position, weight * strength);
        raise(named, conceptNamed, position, fit * nameShare);
      });
    }
    conceptScores.fill(0);
    conceptNamed.fill(0);
  }
  return scores.map((score, position) => score * (1 + NAME_BONUS * Math.min(1, named[position] ?? 0)));
}

/** Keeps `totals` the sum, over the concepts, of each one's highest value. */
function raise(totals: number[], highest: number[], position: number, value: number): void {
  const gain = value - (highest[position] ?? 0);
  if (gain <= 0) return;
  highest[position] = value;
  totals[position] = (totals[position] ?? 0) + gain;
}
