import { Group, Input, Select, Switch, TextInput } from '@mantine/core';

import { unlessEmpty } from '../agents/agent';
import { CellField, numberOrText } from '../agents/form/fields';
import { fieldsOf } from '../agents/shape';
import { errorAt, problemsAt } from '../definitions/problems';
import { LiquidEditor } from '../editors/LiquidEditor';
import { NamedValues } from '../journeys/forms/NamedValues';
import { Arguments, Credential, Line } from './fields';
import type { ToolForm } from './types';

const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD'];
const isSafe = (method: string) => method === 'GET' || method === 'HEAD';

/** A new tool's form leaves out what few need. */
export function HttpFields({ form }: { form: ToolForm }) {
  const { body, change, problems, readOnly, saved } = form;
  const method = body.method?.toUpperCase() ?? 'GET';
  const choose = (picked: string) =>
    change({ method: picked, ...(isSafe(picked) && { body: undefined, idempotent: undefined }) });
  return (
    <>
      <Group gap={8} align="flex-start" wrap="nowrap">
        <Select
          label="Method"
          w={110}
          data={METHODS}
          allowDeselect={false}
          value={method}
          error={errorAt(problems, 'method')}
          onChange={(picked) => picked && choose(picked)}
        />
        <div style={{ flex: 1 }}>
          <Line
            form={form}
            field="url"
            label="Address"
            placeholder="https://api.example.com/orders/{{ input.order }}"
          />
        </div>
      </Group>
      <Arguments form={form} label="Arguments" />
      <Credential form={form} />
      {saved && (
        <>
          <Input.Wrapper
            label="Headers"
            descriptionProps={{ mb: 6 }}
            labelElement="div"
            description="Every colleague can read these, so keep secrets in a credential."
            error={errorAt(problems, 'headers')}
          >
            <NamedValues
              adding="Add a header"
              suggestions={['Accept', 'Content-Type']}
              values={body.headers}
              blank=""
              onChange={(headers) =>
                change({ headers: Object.keys(headers).length > 0 ? headers : undefined })
              }
              beside={(name, value, set) => (
                <TextInput
                  aria-label={`Value of ${name}`}
                  flex={2}
                  value={value}
                  onChange={(event) => set(event.currentTarget.value)}
                />
              )}
            />
          </Input.Wrapper>
          {!isSafe(method) && (
            <LiquidEditor
              label="Body"
              description={`Leave it empty to send the arguments ${method === 'DELETE' ? 'in the query' : 'as JSON'}.`}
              placeholder={'{"order": "{{ input.order }}"}'}
              minLines={3}
              variables={Object.keys(fieldsOf(body.parameters) ?? {})}
              value={body.body ?? ''}
              problems={problemsAt(problems, 'body')}
              readOnly={readOnly}
              onChange={(text) => change({ body: unlessEmpty(text) })}
            />
          )}
          <Line
            form={form}
            field="extract"
            label="Part of the answer"
            description="A JMESPath expression, such as order.status. The model sees only what it picks."
            placeholder="All of it"
          />
          <CellField
            label="Timeout"
            placeholder="What is left of the run’s time"
            parse={numberOrText}
            value={body.timeout}
            error={errorAt(problems, 'timeout')}
            onChange={(timeout) => change({ timeout: timeout as typeof body.timeout })}
          />
          {!isSafe(method) && (
            <Switch
              label="Safe to send again"
              description="Only if the service honours Idempotency-Key. Otherwise a call that is cut off ends the run."
              checked={body.idempotent ?? false}
              onChange={({ currentTarget }) => change({ idempotent: currentTarget.checked || undefined })}
            />
          )}
        </>
      )}
    </>
  );
}
