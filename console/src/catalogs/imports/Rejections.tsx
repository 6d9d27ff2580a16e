import { Button } from '@mantine/core';
import { IconDownload } from '@tabler/icons-react';

import { apiUrl } from '../../api/client';
import { DataTable } from '../../ui/DataTable';
import { capitalize, formatNumber, plural } from '../../ui/format';
import type { Import, Report } from './imports';
import { Part } from './Part';

const MOST_SHOWN = 8;

export function Rejections({ upload, report }: { upload: Import; report: Report }) {
  if (report.rejected === 0) return null;
  const shown = report.rejections.slice(0, MOST_SHOWN);
  const download = (
    <Button
      component="a"
      download
      href={apiUrl(`/catalogs/${upload.catalog}/imports/${upload.id}/rejected`)}
      size="xs"
      variant="default"
      leftSection={<IconDownload size={14} />}
    >
      Download rejected rows
    </Button>
  );
  const some = shown.length < report.rejected ? `Here are the first ${shown.length}. ` : '';
  return (
    <Part
      title={plural(report.rejected, 'rejected row')}
      description={`${some}They are left out, and you can mend them and import them later.`}
      action={download}
    >
      <DataTable
        label="Rejected rows"
        rows={shown}
        rowKey={({ line }) => line}
        columns={[
          { header: 'Line', width: 90, cell: ({ line }) => formatNumber(line) },
          { header: 'Reason', cell: ({ reason }) => capitalize(reason) },
        ]}
      />
    </Part>
  );
}
