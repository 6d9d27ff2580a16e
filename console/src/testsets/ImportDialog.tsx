// Shows how a file reads as cases, and then adds them.
import { Button, Checkbox, Group, Modal, Select, Stack, Text } from '@mantine/core';
import { useEffect, useState } from 'react';

import formClasses from '../agents/form/form.module.css';
import { Warnings } from '../agents/preview/Warnings';
import type { Schemas } from '../api/client';
import { DataTable } from '../ui/DataTable';
import { FileLabel } from '../ui/FileChooser';
import { plural } from '../ui/format';
import { notify } from '../ui/notify';
import { ErrorAlert, Loading } from '../ui/states';
import { useUpload } from '../ui/useUpload';
import { Facts } from '../ui/values';
import { reread } from './queries';
import classes from './testsets.module.css';
import { expectationOf, titleOf } from './wording';

type Reading = Schemas['TestImport'];

/** The column that holds each field's right answer, where a person has said so. */
type Mapping = Record<string, string>;

const SHOWN = 5;

function pathOf(name: string, mapping: Mapping, flag?: 'dry_run' | 'replace') {
  const expect = Object.entries(mapping)
    .map(([field, column]) => `${field}=${column}`)
    .join(',');
  const query = new URLSearchParams({ ...(expect && { expect }), ...(flag && { [flag]: 'true' }) });
  return `/test-sets/${name}/imports?${query}`;
}

function Columns({
  reading: { columns, fields },
  onMap,
}: {
  reading: Reading;
  onMap: (part: Mapping) => void;
}) {
  const named = (role: string) =>
    columns
      .filter((column) => column.role === role)
      .map(({ name }) => name)
      .join(', ');
  return (
    <>
      <Facts
        items={[
          ['Given to the agent', named('input') || 'Nothing'],
          named('about') !== '' && ['Erased with the person in', named('about')],
          named('unused') !== '' && ['Left out', named('unused')],
        ]}
      />
      <div className={formClasses.columns}>
        {(fields.length > 0 ? fields : ['']).map((field) => (
          <Select
            key={field}
            label={`The right ${field || 'answer'} is in`}
            placeholder="No column"
            allowDeselect={false}
            data={[...new Set(columns.map(({ name }) => name))]}
            value={
              columns.find((column) => column.role === 'expected' && (column.field ?? '') === field)?.name ??
              null
            }
            onChange={(column) => column && onMap({ [field]: column })}
          />
        ))}
      </div>
    </>
  );
}

interface ImportDialogProps {
  name: string;
  /** How many cases were imported or saved from runs before. */
  stored: number;
  file: File;
  onClose: () => void;
}

export function ImportDialog({ name, stored, file, onClose }: ImportDialogProps) {
  const [mapping, setMapping] = useState<Mapping>({});
  const [replace, setReplace] = useState(false);
  const [reading, setReading] = useState<Reading>();
  const read = useUpload<Reading>(file, setReading);
  const { upload } = useUpload<Reading>(file, async ({ cases }) => {
    await reread();
    notify(`Imported ${plural(cases, 'case')}.`);
    onClose();
  });

  const { mutate, isPending, isSuccess, error } = read.upload;
  useEffect(() => mutate(pathOf(name, mapping, 'dry_run')), [name, mapping, mutate]);

  // A column holds one field's answer, so it leaves the field that it was chosen for before.
  const map = (part: Mapping) => {
    const kept = Object.entries(mapping).filter(([, column]) => !Object.values(part).includes(column));
    setMapping({ ...Object.fromEntries(kept), ...part });
    upload.reset();
  };

  return (
    <Modal opened size={720} title={`Import into ${name}`} closeOnClickOutside={false} onClose={onClose}>
      <Stack gap="md">
        <FileLabel file={file} sent={isPending ? read.sent : undefined} />
        {!reading && !error && <Loading rows={3} />}
        {reading && (
          <>
            <fieldset disabled={isPending} className={formClasses.fieldset}>
              <Columns reading={reading} onMap={map} />
            </fieldset>
            <Warnings warnings={reading.warnings} />
            <div className={classes.fixed}>
              <DataTable
                label="The first cases"
                rows={reading.sample.slice(0, SHOWN)}
                rowKey={(one) => reading.sample.indexOf(one)}
                columns={[
                  { header: 'Case', cell: (one) => <Text truncate>{titleOf(one)}</Text> },
                  {
                    header: 'Expects',
                    width: '35%',
                    cell: (one) => <Text truncate>{expectationOf(one) || '–'}</Text>,
                  },
                ]}
              />
            </div>
          </>
        )}
        {stored > 0 && (
          <Checkbox
            label="Replace the cases that were imported before"
            checked={replace}
            onChange={(event) => setReplace(event.currentTarget.checked)}
          />
        )}
        <ErrorAlert error={error ?? upload.error} />
        <Group justify="flex-end" gap={8}>
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button
            disabled={!isSuccess}
            loading={upload.isPending}
            onClick={() => upload.mutate(pathOf(name, mapping, replace ? 'replace' : undefined))}
          >
            Import{reading && ` ${plural(reading.cases, 'case')}`}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
