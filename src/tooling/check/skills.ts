import { SKILL_LIMITS, type Skill, SkillsClient } from '@modelcontextprotocol/client/ext/skills';
import { formatBytes } from '../../base/bytes.js';
import { messageOf } from '../../base/errors.js';
import { connectTarget, disconnect, type Target } from '../../transport/client/target.js';

export interface SkillsSurvey {
  count: number;
  /** Each keeps a skill from loading. */
  faults: { problem: string; fix: string }[];
  /** Each may. */
  doubts: { problem: string; fix: string }[];
}

const CONFORM = 'Follow the Agent Skills format, and the Skills extension.';

/** Lists, gets and reads a server's skills with the official client, which verifies them as a host does. */
export async function surveySkills(target: Target): Promise<SkillsSurvey> {
  const seen: SkillsSurvey = { count: 0, faults: [], doubts: [] };
  const client = await connectTarget(target);
  try {
    const reader = new SkillsClient(client, { skipInvalid: true });
    if (!client.getServerCapabilities()?.resources)
      seen.faults.push({
        problem: 'It has skills, and no resources to read them through.',
        fix: 'Declare the resources capability.',
      });
    const { skills, invalid } = await reader.list();
    seen.count = skills.length + invalid.length;
    for (const { uri, index, reason } of invalid)
      seen.faults.push({ problem: `The skill ${uri ?? `at place ${index + 1}`} is refused: ${reason}.`, fix: CONFORM });
    const byName = new Map<string, string>();
    for (const skill of skills) {
      const { uri, frontmatter } = skill;
      const twin = byName.get(frontmatter.name);
      if (twin) seen.doubts.push({ problem: `${twin} and ${uri} have the same name.`, fix: 'Rename one.' });
      byName.set(frontmatter.name, uri);
      const excess = excessOf(skill);
      if (excess)
        seen.doubts.push({ problem: `The skill ${uri} has ${excess} that hosts must accept.`, fix: 'Split it.' });
      await load(reader, skill, !excess).catch((error: unknown) =>
        seen.faults.push({
          problem: `The skill ${uri} cannot be loaded: ${messageOf(error)}`,
          fix: 'Serve each file exactly as its entry lists it.',
        }),
      );
    }
  } catch (error) {
    seen.faults.push({ problem: `skills/list fails. ${messageOf(error)}`, fix: CONFORM });
  } finally {
    await disconnect(client);
  }
  return seen;
}

function excessOf({ resources }: Skill): string | undefined {
  if (resources === 'dynamic') return undefined;
  if (resources.length > SKILL_LIMITS.files)
    return `${resources.length} files, which is more than the ${SKILL_LIMITS.files}`;
  const bytes = resources.reduce((sum, { size }) => sum + size, 0);
  return bytes > SKILL_LIMITS.bytes
    ? `${formatBytes(bytes)}, which is more than the ${formatBytes(SKILL_LIMITS.bytes)}`
    : undefined;
}

async function load(reader: SkillsClient, listed: Skill, wholly: boolean): Promise<void> {
  const { skill } = await reader.get(listed.uri);
  const files = wholly && skill.resources !== 'dynamic' ? skill.resources : [skill];
  for (const { uri } of files) await reader.read(skill, uri);
}
