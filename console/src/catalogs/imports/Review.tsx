// What a file holds and would change, beside the settings that it is read with.
import { Alert, List, Stack } from '@mantine/core';
import { IconAlertCircle, IconInfoCircle } from '@tabler/icons-react';
import { useState } from 'react';

import { useCan } from '../../api/session';
import { capitalize } from '../../ui/format';
import { ErrorAlert, Loading } from '../../ui/states';
import type { Catalog } from '../catalog';
import classes from '../catalogs.module.css';
import { Changes } from './Changes';
import { Columns } from './Columns';
import { type Import, type Settings, useChangeSettings } from './imports';
import { Matching } from './Matching';
import { Reading } from './Reading';
import { Rejections } from './Rejections';
import { Summary } from './Summary';

/** `catalog` is undefined when the import would create it. */
export function Review({ upload, catalog }: { upload: Import; catalog: Catalog | undefined }) {
  const canWrite = useCan('catalogs:write');
  const change = useChangeSettings(upload);
  // The last report stays up while the file is read again, and if that fails.
  const [report, setReport] = useState(upload.report);
  if (upload.report && upload.report !== report) setReport(upload.report);

  const settings = change.isPending ? change.variables : upload.settings;
  const reading = change.isPending || upload.state === 'reading';
  const form = {
    settings,
    disabled: !canWrite,
    onChange: (changes: Settings) => change.mutate({ ...settings, ...changes }),
  };
  const current = upload.state === 'failed' ? null : report;

  return (
    <div className={classes.split}>
      <Stack gap="md" aria-busy={reading}>
        <ErrorAlert error={change.error} />
        {upload.state === 'failed' && (
          <Alert color="red" title="The file could not be imported" icon={<IconAlertCircle size={16} />}>
            {upload.error}
          </Alert>
        )}
        {current && current.notes.length > 0 && (
          <Alert color="blue" role="note" icon={<IconInfoCircle size={16} />}>
            <List size="sm" listStyleType="none" p={0} spacing={2}>
              {current.notes.map((note) => (
                <List.Item key={note}>{capitalize(note)}</List.Item>
              ))}
            </List>
          </Alert>
        )}
        {current && <Rejections upload={upload} report={current} />}
        {current && <Changes report={current} />}
        {report ? <Columns report={report} {...form} /> : reading && <Loading rows={8} />}
      </Stack>
      <Stack gap="md">
        <Summary upload={upload} report={current} isNew={!catalog} reading={reading} />
        {report && <Matching report={report} catalog={catalog} {...form} />}
        <Reading file={upload.file} {...form} />
      </Stack>
    </div>
  );
}
