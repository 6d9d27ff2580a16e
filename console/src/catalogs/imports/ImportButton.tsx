import { FileChooser } from '../../ui/FileChooser';
import { type Destination, UploadDialog } from './UploadDialog';

export function ImportButton(destination: Destination) {
  return (
    <FileChooser into={destination.into}>
      {(file, close) => <UploadDialog file={file} {...destination} onClose={close} />}
    </FileChooser>
  );
}
