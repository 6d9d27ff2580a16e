// How a tool behaves when a customer is on the other end.
import { Autocomplete, Input, Switch } from '@mantine/core';

import { fieldsOf } from '../agents/shape';
import { errorAt } from '../definitions/problems';
import { NamedValues } from '../journeys/forms/NamedValues';
import { STANDARD } from '../people/wording';
import { Section } from '../ui/Page';
import { Names } from './fields';
import type { ToolForm } from './types';

const SOURCES = ['external_id', ...Object.keys(STANDARD)];

export function ChatFields(form: ToolForm) {
  const { body, change, problems } = form;
  const parameters = Object.keys(fieldsOf(body.parameters) ?? {});
  const callsOut = body.type === 'http' || body.type === 'mcp';
  const readsRecords = ['look_up_records', 'update_record', 'delete_record'].includes(body.type);
  return (
    <Section title="With a customer">
      <Switch
        label="Ask the customer first"
        description="Each call waits for their yes. Outside a chat, a colleague approves it instead."
        checked={body.confirm ?? false}
        onChange={({ currentTarget }) => change({ confirm: currentTarget.checked || undefined })}
      />
      {(callsOut || body.type === 'log_event') && (
        <Input.Wrapper
          label="Pinned arguments"
          labelElement="div"
          description="Filled from an attribute of the verified customer, or from workflow.NAME. The model cannot see or change them."
          descriptionProps={{ mb: 6 }}
          error={errorAt(problems, 'pinned')}
        >
          <NamedValues
            adding="Pin an argument"
            suggestions={parameters}
            values={body.pinned}
            blank="external_id"
            onChange={(pinned) => change({ pinned: Object.keys(pinned).length > 0 ? pinned : undefined })}
            beside={(name, source, set) => (
              <Autocomplete
                aria-label={`Source of ${name}`}
                flex={1}
                data={SOURCES}
                value={source}
                onChange={set}
              />
            )}
          />
        </Input.Wrapper>
      )}
      {callsOut && (
        <Names
          form={form}
          field="unpinned"
          label="Arguments that may name someone else"
          description="Otherwise one that is named like an email address, a phone number or a customer’s id must be the customer’s own."
          data={parameters}
        />
      )}
      {readsRecords && (
        <Names
          form={form}
          field="unpinned"
          label="Columns that name no customer"
          description="A catalog with a column that is named like an email address, a phone number or a customer’s id is closed to chats, unless it has an owner or the column is listed here."
        />
      )}
    </Section>
  );
}
