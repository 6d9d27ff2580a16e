// A link on the graph: its path's name, how many took it, and the button that puts a step on it.
import { Menu, Text, UnstyledButton } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import { type Edge, EdgeLabelRenderer, type EdgeProps } from '@xyflow/react';

import { formatCompact, sentence } from '../../ui/format';
import { ENTRY, type StepType } from '../journey';
import type { Link } from '../links';
import { StepIcon } from '../StepIcon';
import { STEP_TYPES } from '../stepTypes';
import classes from './graph.module.css';
import { LABEL, linkId, type Route } from './layout';
import { countOn, useScene, wasTaken } from './scene';

function InsertMenu({ link, onPick }: { link: Link; onPick: (type: StepType) => void }) {
  const after = link.from === ENTRY ? 'Entry' : sentence(link.from);
  return (
    <Menu
      position="right"
      width={310}
      floatingStrategy="fixed"
      middlewares={{ flip: true, shift: { padding: 8 } }}
    >
      <Menu.Target>
        <UnstyledButton
          className={classes.add}
          aria-label={`Add a step after ${after}${link.label ? `: ${link.label}` : ''}`}
        >
          <IconPlus size={14} />
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown>
        {(Object.keys(STEP_TYPES) as StepType[]).map((type) => (
          <Menu.Item key={type} leftSection={<StepIcon type={type} size={28} />} onClick={() => onPick(type)}>
            <Text fw={500}>{STEP_TYPES[type].label}</Text>
            <Text size="xs" c="dimmed">
              {STEP_TYPES[type].purpose}
            </Text>
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}

export function Line({ id, data }: EdgeProps<Edge<{ route: Route }>>) {
  const { links, figures, walk, onInsert } = useScene();
  const link = links.find((other) => linkId(other) === id);
  if (!link || !data) return null;
  const { path, label } = data.route;
  const walked = walk && wasTaken(walk, link);
  const place = {
    maxWidth: LABEL.width,
    transform: `translate(-50%, -50%) translate(${label.x}px, ${label.y}px)`,
  };

  return (
    <>
      <path d={path} className={classes.line} data-walked={walked} />
      {(link.label || figures || onInsert) && (
        <EdgeLabelRenderer>
          <div className={`${classes.label} nopan`} style={place} data-link={id} data-walked={walked}>
            {link.label && (
              <span className={classes.name} title={link.label}>
                {link.label}
              </span>
            )}
            {figures && <span className={classes.count}>{formatCompact(countOn(figures, link))}</span>}
            {onInsert && <InsertMenu link={link} onPick={(type) => onInsert(link, type)} />}
          </div>
        </EdgeLabelRenderer>
      )}
    </>
  );
}
